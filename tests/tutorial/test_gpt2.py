"""The GPT-2 script, on a tiny model with seeded weights. The figures are PyTorch's for those."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

tokenizers = pytest.importorskip("tokenizers", "1.0")
save_file = pytest.importorskip("safetensors.numpy").save_file

script = runpy.run_path(str(Path(__file__).parents[2] / "tutorials/scripts/gpt2.py"))
WORDS = ["a", "b", "c", "d", "e", "f", "g"]
PROMPT = [3, 0, 6, 1]
LAST_LOGITS = [-1.29799, 0.69974, -0.66799, 1.38613, -0.85267, 0.40472, -0.83903]
CONTINUATION = [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]


def write_model(folder):
    shapes = {
        "wte.weight": (7, 12),
        "wpe.weight": (16, 12),
        "ln_f.weight": (12,),
        "ln_f.bias": (12,),
    }
    layers = {"ln_1": (12,), "ln_2": (12,), "attn.c_attn": (12, 36), "attn.c_proj": (12, 12)}
    layers |= {"mlp.c_fc": (12, 48), "mlp.c_proj": (48, 12)}
    for block in range(2):
        for layer, shape in layers.items():
            shapes |= {f"h.{block}.{layer}.weight": shape, f"h.{block}.{layer}.bias": shape[-1:]}
    random = np.random.RandomState(1)
    weights = {
        f"transformer.{name}": random.normal(0, 0.1 if "bias" in name else 0.6, shape).astype("f4")
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "gpt2", "n_layer": 2, "n_head": 3, "n_embd": 12, "n_positions": 16}
    config |= {"vocab_size": 7, "layer_norm_epsilon": 1e-5}
    (folder / "config.json").write_text(json.dumps(config))
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="a"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))


@pytest.fixture
def model(tmp_path):
    write_model(tmp_path)
    return script["GPT2"](tmp_path)


def test_the_logits_are_pytorchs(model):
    np.testing.assert_allclose(model.next_logits(PROMPT)[0][0], LAST_LOGITS, atol=1e-4)


def test_with_the_cache_it_generates_what_pytorch_does_from_one_trace(model):
    assert list(model.generate(PROMPT, 12)) == CONTINUATION
    cache = model.states(PROMPT[:2])[1]
    for token in PROMPT[2:]:
        logits, cache = model.step([token], cache)
    np.testing.assert_allclose(logits[0], LAST_LOGITS, atol=1e-4)
    assert model.step.experimental_get_tracing_count() == 1


@pytest.mark.parametrize("prompt", [[], [0] * 7])
def test_a_prompt_that_does_not_fit_is_refused(model, prompt):
    with pytest.raises(SystemExit, match="give 1 to 6"):
        list(model.generate(prompt, 10))


def test_the_command_trains_generates_and_writes_the_page(tmp_path, monkeypatch, capsys):
    write_model(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("a b c d e f g")
    words = ["d a", "--model", ".", "--tokens", "5", "--train", "text.txt", "--page", "page.html"]
    monkeypatch.setattr(sys, "argv", ["gpt2.py", *words])
    script["main"]()
    *steps, text = capsys.readouterr().out.splitlines()
    losses = [float(line.split()[-1]) for line in steps]
    assert len(losses) == 20 and losses[-1] < losses[0]
    assert text.startswith("d a") and len(text.split()) == 7
    assert "block_1" in Path("page.html").read_text(encoding="utf-8")
