"""Stand-ins for a language model: scripted ones, and a tiny random GGUF of Qwen3's architecture."""

import json
import re
import zlib

import gguf
import numpy as np
import to_gguf

from rumortrace.llm.probes import PROBES


class Scripted:
    """Scores each listed post by `judge(text)`, plus `bias` for its place. It records every prompt."""

    context = 4096

    def __init__(self, name, judge, bias=(0,) * 9, answers=()):
        self.identity, self.judge, self.bias, self.answers, self.prompts = name, judge, bias, list(answers), []

    def count(self, text):
        return len(text) // 3

    def choose(self, prompt, questions, start, options):
        self.prompts += ["".join(prompt.shared) + question for question in questions]
        listings = (re.findall(r'^\d\. [^"\n]*(".*")?$', question, re.MULTILINE) for question in questions)
        return [
            [self.judge(json.loads(text or '""')) + self.bias[i] for i, text in enumerate(texts)] for texts in listings
        ]

    def write(self, prompt, questions, form, attempt=0):
        self.prompts += ["".join(prompt.shared) + question for question in questions]
        return [
            self.answers.pop(0) if self.answers else json.dumps({"analysis": question[-40:]}) for question in questions
        ]


def noise(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal()


def knowing(sources, **options):
    """A ranker that is right about nine times in ten."""
    known = {probe[0] for probe in PROBES} | set(sources)
    return Scripted(f"knowing {options}", lambda text: 3 * (text in known) + noise(text), **options)


QWEN_STYLE = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{{ '<|im_start|>assistant\\n' }}"
    "{% if enable_thinking is defined and not enable_thinking %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"
)


def tiny_qwen(path, template=QWEN_STYLE):
    """One token for each byte, so that its answers are as long in tokens as any can be."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    letters = [chr(byte if byte in visible else 256 + hidden.index(byte)) for byte in range(256)]
    tokens = [*letters, "ab", "<|im_start|>", "<|im_end|>", "<think>", "</think>"]
    kind = gguf.TokenType
    types = [kind.NORMAL] * 257 + [kind.CONTROL] * 2 + [kind.USER_DEFINED] * 2
    matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    random, width = np.random.default_rng(0), 64
    shapes = {
        "token_embd": (len(tokens), width),
        "output_norm": (width,),
        "blk.0.attn_norm": (width,),
        "blk.0.ffn_norm": (width,),
    }
    shapes |= {f"blk.0.attn_{name}_norm": (32,) for name in "qk"}
    shapes |= {f"blk.0.{name}": (width, width) for name in matrices}
    config = {
        **{"num_hidden_layers": 1, "hidden_size": width, "intermediate_size": width, "max_position_embeddings": 8192},
        **{"num_attention_heads": 2, "num_key_value_heads": 2, "rms_norm_eps": 1e-6, "rope_theta": 1e6},
        **{"bos_token_id": 257, "eos_token_id": 258, "chat_template": template},
    }
    tensors = {f"{name}.weight": random.normal(len(shape) == 1, 0.3, shape) for name, shape in shapes.items()}
    to_gguf.write(path, "qwen3", config, tokens, types, ["a b"], tensors, "qwen2")
    return path
