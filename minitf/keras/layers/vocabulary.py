"""Layers that number words or categories by a vocabulary, which `adapt` can gather.

The first numbers are reserved: one for padding if there is a mask token, and then those for
tokens that are out of the vocabulary ("OOV"). The rest follow, the most frequent first.

>>> layer = TextVectorization()
>>> layer.adapt(["To be, or not to be"])
>>> layer.get_vocabulary(), layer(["be quick"]).numpy().tolist()
(['', '[UNK]', 'to', 'be', 'or', 'not'], [[3, 1]])
"""

import collections
import os
import string
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from minitf import ops, strings
from minitf.core import DType, Tensor, TensorSpec, convert_to_tensor, dtypes
from minitf.io.content.in_python import as_text, decoded, encoded, for_each, in_python
from minitf.io.content.reading import lines_of
from minitf.keras.layers.base import Layer
from minitf.keras.layers.encoding import (
    COUNTING_MODES,
    IndexLayer,
    batches_of,
    checked_mode,
    encode,
)
from minitf.strings.splitting import UnevenRows, padded_rows


class _Lookup(IndexLayer):
    """A vocabulary, and the way from its tokens to numbers. A token is a `str` or an `int`."""

    _token_dtype: DType = dtypes.string

    def __init__(
        self, encoding: str = "utf-8", vocabulary_size: int | None = None, **kwargs: Any
    ) -> None:
        """Keras's configs state a `vocabulary_size`, which is the width until the tokens come."""
        super().__init__(**kwargs)
        if encoding.lower() != "utf-8":
            raise ValueError(f"minitf's layers take UTF-8, not {encoding!r}.")
        self._promised_size = vocabulary_size

    def _set_up(
        self,
        max_tokens: int | None,
        reserved: tuple[Any, Any, int],
        output_mode: str,
        pad_to_max_tokens: bool,
        vocabulary: Any,
        idf_weights: Any,
    ) -> None:
        self.max_tokens, self.pad_to_max_tokens = max_tokens, pad_to_max_tokens
        self.mask_token, self.oov_token, self.num_oov_indices = reserved
        self.output_mode = checked_mode(output_mode, ("int", "tf_idf", *COUNTING_MODES))
        if (max_tokens is not None and max_tokens < 2) or (pad_to_max_tokens and not max_tokens):
            raise ValueError(f"max_tokens must be at least 2 here, not {max_tokens}.")
        self._first_oov = int(self.mask_token is not None and self.output_mode == "int")
        self._reserved = [self.mask_token] * self._first_oov + [
            self.oov_token
        ] * self.num_oov_indices
        # One plain object, so that no search for variables walks through a large vocabulary.
        self._known = _Vocabulary(self._reserved, None, None)
        if vocabulary is not None:
            self.set_vocabulary(vocabulary, idf_weights)

    def _token(self, item: Any) -> Any:
        if self._token_dtype is not dtypes.string:
            return int(item)
        return decoded(item) if isinstance(item, bytes) else str(item)

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Use these tokens, or the lines of this file. They may begin with the reserved ones."""
        if isinstance(vocabulary, (str, os.PathLike)):
            vocabulary = filter(None, (line.rstrip("\r\n") for line in lines_of(vocabulary, False)))
        tokens = list(
            map(
                self._token,
                np.asarray(vocabulary) if isinstance(vocabulary, Tensor) else vocabulary,
            )
        )
        has_reserved = tokens[: len(self._reserved)] == self._reserved
        tokens = tokens[len(self._reserved) :] if has_reserved else tokens
        counts = collections.Counter([*tokens, *{self.mask_token, *self._reserved}])
        if repeated := [token for token, count in counts.items() if count > 1]:
            raise ValueError(
                f"The vocabulary has these twice, or they are reserved: {repeated[:9]}."
            )
        size = len(self._reserved) + len(tokens)
        if size > (self.max_tokens or size):
            raise ValueError(
                f"The vocabulary has {size} tokens, and max_tokens is {self.max_tokens}."
            )
        if (idf_weights is None) == (self.output_mode == "tf_idf"):
            raise ValueError('A vocabulary needs idf_weights just when output_mode is "tf_idf".')
        if idf_weights is not None:
            idf_weights = np.asarray(idf_weights, np.float32)
            if not has_reserved:
                idf_weights = np.append([idf_weights.mean()] * len(self._reserved), idf_weights)
            if len(idf_weights) != size:
                raise ValueError(f"There are {len(idf_weights)} idf_weights for {size} tokens.")
        self._known = _Vocabulary(self._reserved, tokens, idf_weights)

    def _learn(self, documents: Iterable[Iterable[Any]]) -> None:
        counts, in_documents, total = collections.Counter[Any](), collections.Counter[Any](), 0
        for document in documents:
            counts.update(tokens := list(map(self._token, document)))
            in_documents.update(set(tokens))
            total += 1
        tokens = list(counts.keys() - {self.mask_token, *self._reserved})
        tokens.sort(key=lambda token: (counts[token], token), reverse=True)
        tokens = tokens[: self.max_tokens and self.max_tokens - len(self._reserved)]
        weights = [np.log(1 + total / (1 + in_documents[token])) for token in tokens]
        self.set_vocabulary(tokens, weights if self.output_mode == "tf_idf" else None)

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """The tokens, in the order of their numbers."""
        return self._known.tokens[0 if include_special_tokens else len(self._reserved) :]

    def vocabulary_size(self) -> int:
        """The number of tokens, with the reserved ones."""
        return (
            len(self._known.tokens)
            if self._known.is_set
            else self._promised_size or len(self._reserved)
        )

    def _number(self, item: Any) -> int:
        if (token := self._token(item)) == self.mask_token:
            return 0 if self._first_oov else -1
        if (number := self._known.numbers.get(token)) is not None:
            return number
        if self.num_oov_indices == 0:
            raise ValueError(f"{token!r} is not in the vocabulary, and num_oov_indices is 0.")
        if self.num_oov_indices > 1 and isinstance(token, str):
            token = int(strings.to_hash_bucket_fast(encoded(token), self.num_oov_indices))
        return self._first_oov + (token % self.num_oov_indices if self.num_oov_indices > 1 else 0)

    def _encoded(self, numbers: Tensor) -> Tensor:
        if self.output_mode == "int":
            return numbers
        if not (self._known.is_set or self.pad_to_max_tokens or self._promised_size):
            raise ValueError(f"'{self.name}' has no vocabulary yet. Call adapt(data) first.")
        depth: Any = self.max_tokens if self.pad_to_max_tokens else self.vocabulary_size()
        if self.output_mode != "tf_idf":
            return encode(numbers, self.output_mode, depth, dtypes.int64)
        known = () if self._known.idf_weights is None else self._known.idf_weights
        weights = np.pad(known, (0, depth - len(known)))
        return encode(numbers, "count", depth, dtypes.float32) * weights.astype(np.float32)

    def load_own_variables(self, store: Any) -> None:
        """Keras's files have the weights of "tf_idf" here, and the tokens in `_take_assets`."""
        if self.output_mode == "tf_idf":
            if "idf_weights" not in store:
                raise ValueError(f"The file lacks the idf_weights of '{self.name}'.")
            self._known.idf_weights = np.asarray(store["idf_weights"])

    def save_own_variables(self, store: Any) -> None:
        """The reverse of `load_own_variables`."""
        if self._known.idf_weights is not None:
            store["idf_weights"] = np.float32(self._known.idf_weights)

    def _take_assets(self, assets: dict[str, bytes]) -> None:
        lines = assets["vocabulary.txt"].split(b"\n")
        weights = self._known.idf_weights  # They may come before the tokens, or after.
        self.set_vocabulary(lines, np.ones(len(lines)) if self.output_mode == "tf_idf" else None)
        self._known.idf_weights = weights

    def get_config(self) -> dict[str, Any]:
        """Its arguments, with the vocabulary that it has now."""
        weights = self._known.idf_weights
        return {
            **super().get_config(),
            "vocabulary": self.get_vocabulary() if self._known.is_set else None,
            "idf_weights": None if weights is None else weights.tolist(),
        }


class _Vocabulary:
    def __init__(self, reserved: list[Any], tokens: list[Any] | None, idf_weights: Any) -> None:
        self.is_set, self.tokens, self.idf_weights = (
            tokens is not None,
            reserved + (tokens or []),
            idf_weights,
        )
        self.numbers = {token: i for i, token in enumerate(tokens or (), len(reserved))}


class StringLookup(_Lookup):
    """The number of each string; with `invert`, the string of each number."""

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: Any = None,
        oov_token: Any = "[UNK]",
        vocabulary: Any = None,
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        *,
        oov_method: str = "floormod",
        salt: None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if oov_method != "floormod" or salt is not None:
            raise ValueError(
                'minitf spreads unknown tokens by oov_method="floormod", with no salt.'
            )
        self.invert, self.sparse = invert, sparse
        checked_mode(output_mode, ["int"] if invert else ["int", "tf_idf", *COUNTING_MODES], sparse)
        reserved = mask_token, oov_token, num_oov_indices
        self._set_up(max_tokens, reserved, output_mode, pad_to_max_tokens, vocabulary, idf_weights)

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Gather the vocabulary from an array, or from a dataset."""
        batches = map(np.atleast_2d, batches_of(data, steps))
        self._learn(row.flat for batch in batches for row in batch)

    def _token_of(self, number: int) -> Any:
        token = (
            self._known.tokens[number] if 0 <= number < len(self._known.tokens) else self.oov_token
        )
        return encoded(token) if isinstance(token, str) else token

    def call(self, inputs: Any) -> Tensor:
        """The numbers, encoded as `output_mode` says."""
        is_text = self._token_dtype is dtypes.string and not self.invert
        x = as_text(inputs) if is_text else ops.cast(convert_to_tensor(inputs), dtypes.int64)
        if self.invert:
            return for_each(self.name, self._token_of, x, self._token_dtype, "lookup")
        return self._encoded(for_each(self.name, self._number, x, dtypes.int64, "lookup"))


class IntegerLookup(StringLookup):
    """The same for integers that stand for categories, such as postal codes."""

    _token_dtype = dtypes.int64

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: int | None = None,
        oov_token: int = -1,
        vocabulary: Any = None,
        vocabulary_dtype: str = "int64",
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        sparse: bool = False,
        pad_to_max_tokens: bool = False,
        **kwargs: Any,
    ) -> None:
        if vocabulary_dtype != "int64":
            raise ValueError(f"vocabulary_dtype must be int64, not {vocabulary_dtype!r}.")
        self.vocabulary_dtype = vocabulary_dtype
        known = max_tokens, num_oov_indices, mask_token, oov_token, vocabulary, idf_weights
        super().__init__(*known, invert, output_mode, pad_to_max_tokens, sparse, **kwargs)


_PUNCTUATION = string.punctuation.encode()
_STANDARDS: dict[str | None, Callable[[bytes], bytes]] = {
    None: lambda text: text,
    "lower": bytes.lower,
    "strip_punctuation": lambda text: text.translate(None, _PUNCTUATION),
    "lower_and_strip_punctuation": lambda text: text.lower().translate(None, _PUNCTUATION),
}
_SPLITS: dict[str | None, Callable[[bytes], list[bytes]]] = {
    None: lambda text: [text],
    "whitespace": bytes.split,
    "character": lambda text: list(map(encoded, decoded(text))),
}


class _SavedAgain(Layer):
    """Keras's files hold the weights of a `TextVectorization` twice: in an inner layer too."""

    def __init__(self, outer: _Lookup) -> None:
        super().__init__(name="string_lookup")
        self.save_own_variables = outer.save_own_variables
        self.load_own_variables = outer.load_own_variables
        self._take_assets = outer._take_assets  # type: ignore[method-assign]


class TextVectorization(_Lookup):
    """Cleans each text, splits it into words, and numbers or counts those.

    `standardize` and `split` may be functions of a tensor of strings.
    """

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: Any = "lower_and_strip_punctuation",
        split: Any = "whitespace",
        ngrams: int | Sequence[int] | None = None,
        output_mode: str = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Any = None,
        idf_weights: Any = None,
        sparse: bool = False,
        ragged: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for choice, known in ((standardize, _STANDARDS), (split, _SPLITS)):
            if not callable(choice) and choice not in known:
                raise ValueError(f"{choice!r} is neither a function nor one of {list(known)}.")
        checked_mode(output_mode, ("int", "tf_idf", *COUNTING_MODES), sparse or ragged)
        if output_sequence_length is not None and output_mode != "int":
            raise ValueError('output_sequence_length goes with output_mode="int".')
        self.standardize, self.split, self.ngrams = standardize, split, ngrams
        self._lookup_layer = _SavedAgain(self) if "idf" in output_mode else None
        self.output_sequence_length, self.sparse, self.ragged = (
            output_sequence_length,
            sparse,
            ragged,
        )
        self._set_up(
            max_tokens, ("", "[UNK]", 1), output_mode, pad_to_max_tokens, vocabulary, idf_weights
        )

    def _documents(self, texts: np.ndarray) -> list[list[bytes]]:
        """The tokens of each text."""
        if callable(self.standardize):
            cleaned = list(np.asarray(self.standardize(as_text(texts))).flat)
        else:
            cleaned = list(map(_STANDARDS[self.standardize], texts.flat))
        if callable(self.split):
            rows = self.split(as_text(cleaned))
            rows = rows.to_list() if isinstance(rows, UnevenRows) else rows.numpy().tolist()
        else:
            rows = list(map(_SPLITS[self.split], cleaned))
        if self.ngrams is None:
            return rows
        widths = range(1, self.ngrams + 1) if isinstance(self.ngrams, int) else self.ngrams
        return [
            [b" ".join(row[i : i + n]) for n in widths for i in range(len(row) - n + 1)]
            for row in rows
        ]

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Gather the vocabulary from some texts, or from a dataset. `batch_size` is a hint."""
        self._learn(row for batch in batches_of(data, steps) for row in self._documents(batch))

    def call(self, inputs: Any) -> Tensor:
        """A row for each text: its words' numbers and then zeros, or what `output_mode` says."""
        x, length = as_text(inputs), self.output_sequence_length
        if self.split is None and self.ngrams is None and length is None:
            outer, last = x.shape, []
        elif (x.shape.rank or 0) > 1 and x.shape[-1] not in (1, None):
            raise ValueError(f"'{self.name}' takes a vector or a column of texts, not {x.shape}.")
        else:
            outer, last = x.shape[:-1] if (x.shape.rank or 0) > 1 else x.shape, [length]

        def numbers(texts: np.ndarray) -> np.ndarray:
            rows = [row[:length] for row in self._documents(texts)]
            tokens = padded_rows(rows + [[b""] * (length or 0)], dtypes.string)[:-1]
            found = np.array([self._number(token) for token in tokens.flat], np.int64)
            shape = texts.shape[:-1] if texts.ndim > 1 else texts.shape
            return found.reshape((*shape, tokens.shape[1]) if last else texts.shape)

        spec = TensorSpec(outer + last, dtypes.int64)
        return self._encoded(in_python(self.name, numbers, [x], spec, "vectorize"))
