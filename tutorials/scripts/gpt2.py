"""GPT-2, with its real weights: generate text, explain one prediction, and fine-tune.

pip install ".[gpt2]"    # In minitf's folder, with Python 3.11 or later.
python gpt2.py "The capital of France is" --page gpt2.html --train my.txt
"""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import minitf as tf
from minitf import viz

FILES = ["config.json", "model.safetensors", "tokenizer.json"]


class GPT2:
    def __init__(self, name):
        folder = Path(
            name if Path(name).is_dir() else snapshot_download(name, allow_patterns=FILES)
        )
        config = json.loads((folder / "config.json").read_bytes())
        if config["model_type"] != "gpt2":
            raise SystemExit(f"{name} is a {config['model_type']} model, and no GPT-2.")
        self.blocks, self.heads, self.longest = (
            config[f"n_{n}"] for n in ("layer", "head", "positions")
        )
        self.width, self.epsilon = config["n_embd"], config["layer_norm_epsilon"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.weights = {
            key.removeprefix("transformer."): tf.Variable(value, dtype=tf.float32, name=key)
            for key, value in load_file(folder / "model.safetensors").items()
            if value.ndim in (1, 2)  # The file also holds each block's mask.
        }
        past = tf.TensorSpec([self.heads, None, self.width // self.heads])
        signature = [tf.TensorSpec([None], tf.int32), [(past, past)] * self.blocks]
        self.step = tf.function(self.next_logits, input_signature=signature)

    def dense(self, x, name):
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        with tf.name_scope(name.split(".")[-1]):
            x -= tf.reduce_mean(x, -1, keepdims=True)
            x *= tf.math.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + self.epsilon)
            return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attention(self, x, name, past, places):
        """Each place looks at itself and all before it, whose keys and values are in `past`."""
        size = self.width // self.heads
        qkv = tf.reshape(self.dense(x, f"{name}.c_attn"), [-1, 3, self.heads, size])
        q, k, v = tf.unstack(tf.transpose(qkv, [1, 2, 0, 3]))
        k, v = (k, v) if past is None else (tf.concat([past[0], k], 1), tf.concat([past[1], v], 1))
        scores = tf.matmul(q, k, transpose_b=True) / size**0.5
        seen = tf.range(tf.shape(k)[1]) <= places[:, None]
        mixed = tf.nn.softmax(tf.where(seen, scores, -1e30)) @ v
        mixed = tf.reshape(tf.transpose(mixed, [1, 0, 2]), [-1, self.width])
        return self.dense(mixed, f"{name}.c_proj"), (k, v)

    def states(self, tokens, cache=None):
        """A vector for each token, and the cache with these tokens' keys and values added."""
        with tf.name_scope("embedding"):
            places = tf.range(tf.size(tokens)) + (tf.shape(cache[0][0])[1] if cache else 0)
            x = tf.gather(self.weights["wte.weight"], tokens) + tf.gather(
                self.weights["wpe.weight"], places
            )
        cache = list(cache or [None] * self.blocks)
        for i in range(self.blocks):
            with tf.name_scope(f"block_{i}"):
                h = self.norm(x, f"h.{i}.ln_1")
                with tf.name_scope("attention"):
                    h, cache[i] = self.attention(h, f"h.{i}.attn", cache[i], places)
                x += h
                h = self.norm(x, f"h.{i}.ln_2")
                with tf.name_scope("mlp"):
                    h = tf.nn.gelu(self.dense(h, f"h.{i}.mlp.c_fc"), approximate=True)
                    h = self.dense(h, f"h.{i}.mlp.c_proj")
                x += h
        return self.norm(x, "ln_f"), cache

    def logits(self, states):
        """A score for each word: how like its embedding a state is."""
        return tf.matmul(states, self.weights["wte.weight"], transpose_b=True, name="logits")

    def next_logits(self, tokens, cache=None):
        states, cache = self.states(tokens, cache)
        return self.logits(states[-1:]), cache

    def generate(self, tokens, count, temperature=0.0):
        """After the prompt, the cache lets each step run on one token alone."""
        if not 0 < len(tokens) <= self.longest - count:
            raise SystemExit(
                f"The prompt has {len(tokens)} tokens; give 1 to {self.longest - count}."
            )
        empty = tf.zeros([self.heads, 0, self.width // self.heads])
        cache = [(empty, empty)] * self.blocks
        for _ in range(count):
            logits, cache = self.step(tokens, cache)
            best = (
                tf.random.categorical(logits / temperature, 1)
                if temperature
                else tf.argmax(logits, 1)
            )
            tokens = [best.numpy().item()]
            yield tokens[0]

    def explain(self, tokens):
        """The gradient of the log probability of the likeliest next word."""
        (word,) = self.generate(tokens, 1)

        def log_probability(tokens):
            return tf.nn.log_softmax(self.next_logits(tokens)[0])[0, word]

        title = f"{self.tokenizer.decode(tokens)} → {self.tokenizer.decode([word])}"
        return viz.backprop(log_probability, tf.constant(tokens), title=title)

    def train(self, tokens, steps, length=64):
        """Learn to predict each next token of random stretches, and yield the losses."""
        optimizer, weights = tf.keras.optimizers.Adam(5e-5), list(self.weights.values())

        @tf.function
        def step(stretch):
            with tf.GradientTape() as tape:
                logits = self.logits(self.states(stretch[:-1])[0])
                loss = tf.reduce_mean(
                    tf.nn.sparse_softmax_cross_entropy_with_logits(stretch[1:], logits)
                )
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
            return loss

        length = min(length, self.longest, len(tokens) - 1)
        if length < 1:
            raise SystemExit("The text to train on needs two tokens or more.")
        for start in np.random.default_rng(0).integers(len(tokens) - length, size=steps):
            yield float(step(tf.constant(tokens[start : start + length + 1])))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="The gradient of a sum is")
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a name on Hugging Face, or a folder"
    )
    parser.add_argument("--tokens", type=int, default=40, help="how many to generate")
    parser.add_argument("--temperature", type=float, default=0.7, help="0 takes the likeliest word")
    parser.add_argument("--train", type=Path, help="a UTF-8 text file to fine-tune on first")
    parser.add_argument("--steps", type=int, default=20, help="of fine-tuning")
    parser.add_argument("--page", help="write the explorer for the first predicted word here")
    options = parser.parse_args()
    model = GPT2(options.model)
    if options.train:
        text = model.tokenizer.encode(options.train.read_text(encoding="utf-8-sig")).ids
        for number, loss in enumerate(model.train(text, options.steps), 1):
            print(f"step {number}: loss {loss:.3f}", flush=True)
    tokens = model.tokenizer.encode(options.prompt).ids
    print(
        model.tokenizer.decode(
            [*tokens, *model.generate(tokens, options.tokens, options.temperature)]
        )
    )
    if options.page:
        model.explain(tokens).save(options.page)


if __name__ == "__main__":
    main()
