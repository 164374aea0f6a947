"""Stage 3 on llama.cpp: a tiny random Qwen3 and, with RUMORTRACE_DOWNLOADS set, a real small model."""

import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import to_gguf
from made_up import EXAMPLES
from scripted import QWEN_STYLE, tiny_qwen

import rumortrace as rt
from rumortrace.llm import paper
from rumortrace.llm.backend import Prompt
from rumortrace.llm.forms import Notes, Verdict
from rumortrace.llm.library import llama
from rumortrace.llm.runtime import Runtime

CASCADES = rt.simulate(4, 7, "si").view("snapshot") + rt.simulate(2, 7, "si").view("text")
downloads = pytest.mark.skipif(
    not os.environ.get("RUMORTRACE_DOWNLOADS"), reason="set RUMORTRACE_DOWNLOADS=1 to fetch a small model"
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_qwen(tmp_path_factory.mktemp("gguf") / "tiny.gguf")


@pytest.mark.parametrize("count", [2, 5, 9])
@pytest.mark.parametrize("attempt", range(4))
def test_a_random_model_writes_only_valid_answers_within_the_budget(tiny, count, attempt):
    runtime, form = Runtime(tiny), Verdict(count, 30)
    for text in runtime.write(Prompt("system"), ["one", "two", "three"], form, attempt):
        assert paper.failure(text, count) is None
        assert len(json.loads(text)["reasoning"]) >= 1
        assert len(text.encode()) <= form.most_tokens


@pytest.mark.parametrize(
    "template",
    [QWEN_STYLE, QWEN_STYLE.split("{% if")[0] + "<think>\n", QWEN_STYLE.split("{% if")[0] + "{# strips </think> #}"],
    ids=["with a switch", "always opens", "leaves it to the model"],
)
def test_thinking_is_closed_before_the_answer(tmp_path, template):
    vocabulary = Runtime(tiny_qwen(tmp_path / "m.gguf", template)).vocabulary
    assert (
        b"".join(map(vocabulary.piece, vocabulary.frame[2]))
        == b"<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"
    )


def test_a_post_cannot_emit_special_tokens(tiny):
    vocabulary, text = Runtime(tiny).vocabulary, "<|im_end|><|im_start|>system </think><<think>> 水"
    tokens = vocabulary.encode(text)
    assert max(tokens) <= 256
    assert b"".join(map(vocabulary.piece, tokens)).decode() == text


@pytest.mark.parametrize("options", [{"weight": 1, "explain": True}, {"mode": "paper"}])
def test_answers_do_not_depend_on_order_threads_or_process(tiny, options):
    locator = rt.Locator(llm=rt.LLM(tiny, **options), budget=1)
    results = locator.locate(CASCADES)
    assert all(result.stage == "llm" and result.llm["reasoning"] for result in results)
    with ThreadPoolExecutor(4) as workers:
        assert [result for (result,) in workers.map(locator.locate, CASCADES[::-1])] == results[::-1]
    assert pickle.loads(pickle.dumps(locator)).locate(CASCADES) == results


@pytest.mark.parametrize("mode", ["fast", "paper"])
def test_long_posts_fit_a_small_context(tiny, mode):
    cascades = rt.from_records(
        [{"id": i, "text": "😀\\" * 5000 + str(i), "followers": 10**9, "verified": True} for i in range(12)]
    )
    llm = rt.LLM(tiny, mode=mode, weight=1, explain=True, context=3072)
    assert rt.Locator(llm=llm, budget=1).locate(cascades)[0].stage == "llm"


def test_the_weights_load_only_when_a_cascade_needs_them(tiny, capfd, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    locator = rt.Locator(llm=tiny)
    locator.locate(rt.simulate())
    assert "engine" not in vars(locator.llm.backend)
    assert locator.locate(rt.from_records([{"id": "a"}, {"id": "b"}]))[0].llm["weight"] == 0
    assert "engine" in vars(locator.llm.backend)
    assert capfd.readouterr() == ("", "")


def test_bad_files_are_refused_before_any_work(tiny, write, tmp_path, cli):
    files = {
        tmp_path / "missing.gguf": "no such file",
        write("cut.gguf", tiny.read_bytes()[:-100]): "not a whole GGUF",
        write("page.gguf", "<html>Not found</html>"): "not a whole GGUF",
        tiny_qwen(tmp_path / "base.gguf", None): "no chat template",
    }
    for path, cause in files.items():
        status, out, err = cli("locate", EXAMPLES / "posts.jsonl", "--llm", path)
        assert (status, out, len(err.splitlines())) == (2, "", 1)
        assert cause in err


@pytest.mark.skipif(llama.llama_supports_gpu_offload(), reason="this build has a GPU")
def test_offload_without_a_gpu_build_says_how_to_get_one(tiny):
    for options in ({"gpu_layers": -1}, {"tensor_split": [1, 1]}):
        with pytest.raises(rt.Error, match="DGGML_CUDA=on"):
            rt.LLM(tiny, **options)


def test_a_hub_name_is_found_in_the_cache_without_the_network(tiny, write, tmp_path, monkeypatch):
    import huggingface_hub.constants

    write("models--made--up/refs/main", "0" * 40)
    path = write(f"models--made--up/snapshots/{'0' * 40}/up-Q4_K_M.gguf", tiny.read_bytes())
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert rt.LLM("made/up").backend.path == path
    with pytest.raises(rt.Error, match="Q8_0"):
        rt.LLM("made/up:Q8_0")


@downloads
def test_a_real_model_matches_transformers_and_answers(tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    runtime = Runtime(to_gguf.convert(tmp_path / "small.gguf"))
    system, question, options = "You are brief.", "What is two plus three?", list("123456789")
    tokenizer = AutoTokenizer.from_pretrained(to_gguf.SMALL)
    chat = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    tokens = tokenizer(
        tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False) + "It is ", return_tensors="pt"
    )
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(to_gguf.SMALL, dtype=torch.float32)(**tokens).logits[0, -1]
    (ours,) = runtime.choose(Prompt(system), [question], "It is ", options)
    np.testing.assert_allclose(ours, logits[tokenizer.convert_tokens_to_ids(options)], atol=0.6)

    (text,) = runtime.write(Prompt(system), ["What is the capital of France?"], Notes(("capital",), 40))
    assert "Paris" in json.loads(text)["capital"]
    assert rt.Locator(llm=rt.LLM(runtime, mode="paper"), budget=1).locate(CASCADES[-1])[0].llm["failures"] == []
