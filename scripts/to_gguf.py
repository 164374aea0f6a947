"""Converts a small Llama-architecture model with a GPT-2 style tokenizer to a Q8_0 GGUF, for tests and benchmarks.

python scripts/to_gguf.py OUT.gguf [HUB_NAME]
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write(
    path: Path,
    architecture: str,
    config: dict,
    tokens: list[str],
    types: list[int],
    merges: list[str],
    tensors: dict,
    pre: str,
) -> None:
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if config["chat_template"]:
        writer.add_chat_template(config["chat_template"])
    for name, values in tensors.items():
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(values.astype(np.float32), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(path: Path, name: str = SMALL) -> Path:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(name, f"{part}.json")).read_bytes())
        for part in ("config", "tokenizer", "tokenizer_config")
    )
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    types = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    names, tensors = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]), {}
    head = config["hidden_size"] // config["num_attention_heads"]
    for own, tensor in load_file(hf_hub_download(name, "model.safetensors")).items():
        values = tensor.float().numpy()
        if own.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates each row with the one half a head later; llama.cpp rotates neighbours.
            values = values.reshape(-1, 2, head // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        tensors[names.get_name(own, try_suffixes=(".weight",))] = values
    write(path, "llama", config | {"chat_template": chat["chat_template"]}, tokens, types, merges, tensors, "smollm")
    return path


if __name__ == "__main__":
    convert(Path(sys.argv[1]), *sys.argv[2:])
