"""GPT-2 in minitf and in PyTorch: do the logits agree, and which generates faster?

    python benchmarks/speed/generation.py PEERS_PYTHON

The peers' Python needs `transformers`. Both sides take the likeliest word, with a key-value cache.
PyTorch's model is called in a plain loop, which is quicker than its `generate`.
"""

import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

MODEL = "distilbert/distilgpt2"
PROMPT = [464, 31312, 286, 257, 2160, 318, 262, 2160, 286, 262, 3915, 2334, 11, 290, 523, 356]
COUNT, ROUNDS, TURNS = 64, 3, 2


def with_minitf() -> tuple[Any, Callable[[], list[int]]]:
    """The logits for the prompt, and a function that continues it."""
    model = runpy.run_path(str(Path(__file__).parents[2] / "tutorials/scripts/gpt2.py"))["GPT2"](
        MODEL
    )
    return model.logits(model.states(PROMPT)[0]), lambda: list(model.generate(PROMPT, COUNT))


def with_torch() -> tuple[Any, Callable[[], list[int]]]:
    """The same from PyTorch."""
    import torch
    from transformers import GPT2LMHeadModel

    torch.set_grad_enabled(False)
    model = GPT2LMHeadModel.from_pretrained(MODEL).eval()

    def generate() -> list[int]:
        tokens, cache, made = PROMPT, None, []
        for _ in range(COUNT):
            out = model(torch.tensor([tokens]), cache=cache, logits_to_keep=1)
            tokens, cache = [int(out.logits[0, -1].argmax())], out.past_key_values
            made += tokens
        return made

    return model(torch.tensor([PROMPT])).logits[0], generate


def measure(engine: str, path: str) -> None:
    """Save one engine's logits, tokens and best time."""
    logits, generate = {"minitf": with_minitf, "torch": with_torch}[engine]()
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        tokens = generate()
        times.append(time.perf_counter() - start)
    np.savez(path, logits=logits.numpy(), tokens=tokens, seconds=min(times))


def compare(peers_python: str) -> None:
    """Run the engines in turns, each in a process of its own."""
    runs: dict[str, list[Any]] = {"minitf": [], "torch": []}
    with tempfile.TemporaryDirectory() as folder:
        for engine, python in [("minitf", sys.executable), ("torch", peers_python)] * TURNS:
            subprocess.run([python, __file__, engine, f"{folder}/run.npz"], check=True)
            runs[engine].append(dict(np.load(f"{folder}/run.npz")))
    for engine, results in runs.items():
        print(f"{engine}: {COUNT / min(run['seconds'] for run in results):.1f} tokens a second")
    ours, theirs = runs["minitf"][0], runs["torch"][0]
    print(f"The logits differ by at most {abs(ours['logits'] - theirs['logits']).max():.1e}.")
    print(f"{sum(ours['tokens'] == theirs['tokens'])} of {COUNT} tokens are the same.")


if __name__ == "__main__":
    compare(*sys.argv[1:]) if len(sys.argv) == 2 else measure(*sys.argv[1:])
