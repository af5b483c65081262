"""Metrics that count right and wrong answers: true and false positives and negatives."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Tensor, TensorLike
from minitf.keras.engine.arguments import also_in_order, check_unused
from minitf.keras.engine.loss_functions import EPSILON, paired, weights_for
from minitf.keras.engine.metric import Metric, is_dtype
from minitf.keras.engine.naming import snake_case
from minitf.keras.engine.tensors import as_floats
from minitf.train.tracking import Migration

# For each count: is the example positive, and is it predicted to be?
_OUTCOMES = {
    "true_positives": (True, True),
    "true_negatives": (False, False),
    "false_positives": (False, True),
    "false_negatives": (True, False),
}


class _Counts(Metric):
    """Keeps some of the four counts, each for every threshold."""

    kept: tuple[str, ...]
    true_positives: Any
    false_positives: Any
    true_negatives: Any
    false_negatives: Any

    def __init__(self, thresholds: Any = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name=name or snake_case(type(self).__name__), dtype=dtype)
        self.thresholds = thresholds
        self._cuts = [float(cut) for cut in np.ravel(0.5 if thresholds is None else thresholds)]
        for count in self.kept:
            setattr(self, count, self.add_weight(count, [len(self._cuts)]))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        """Count a batch. Padding does not count."""
        labels, scores = paired(y_true, y_pred)
        weight = weights_for(scores, sample_weight, y_pred)
        weight = ops.ones_like(scores) * (1.0 if weight is None else weight)
        labels, scores, weight = (
            ops.reshape(x, [-1, 1]) for x in self._chosen(labels, scores, weight)
        )
        actual, predicted = (
            ops.not_equal(labels, 0.0),
            scores > ops.constant(self._cuts, scores.dtype),
        )
        for count in self.kept:
            is_actual, is_predicted = _OUTCOMES[count]
            found = ops.equal(actual, is_actual) & ops.equal(predicted, is_predicted)
            total = ops.reduce_sum(ops.cast(found, weight.dtype) * weight, 0)
            getattr(self, count).assign_add(ops.cast(total, self.dtype))

    def _chosen(self, labels: Tensor, scores: Tensor, weight: Tensor) -> list[Tensor]:
        return [labels, scores, weight]

    def _by_threshold(self, values: Any) -> Tensor:
        return values[0] if len(self._cuts) == 1 else values + 0

    def result(self) -> Any:
        """The count, for each threshold if there are several."""
        return self._by_threshold(getattr(self, self.kept[0]))


class TruePositives(_Counts):
    """How many positive examples are predicted to be."""

    kept = ("true_positives",)


class TrueNegatives(_Counts):
    """How many negative examples are predicted to be."""

    kept = ("true_negatives",)


class FalsePositives(_Counts):
    """How many negative examples are predicted to be positive."""

    kept = ("false_positives",)


class FalseNegatives(_Counts):
    """How many positive examples are predicted to be negative."""

    kept = ("false_negatives",)


class Precision(_Counts):
    """Of the examples predicted to be positive, the share that are.

    `top_k` lets only the highest scores be positive, and `class_id` counts only one class.
    """

    kept = "true_positives", "false_positives"

    @also_in_order(
        "thresholds name dtype",
        when=lambda _, second, third: isinstance(second, str) or is_dtype(third),
    )
    def __init__(
        self,
        thresholds: Any = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(thresholds, name, dtype)
        self.top_k, self.class_id = top_k, class_id
        if top_k is not None and thresholds is None:
            self._cuts = [-np.inf]
        self.threshold = self._cuts[0]

    def _chosen(self, labels: Tensor, scores: Tensor, weight: Tensor) -> list[Tensor]:
        if self.top_k is not None:
            best = ops.one_hot(ops.top_k(scores, self.top_k)[1], scores.shape[-1])
            scores = ops.where(ops.reduce_sum(best, -2) > 0, scores, -np.inf)
        parts = [labels, scores, weight]
        return parts if self.class_id is None else [x[..., self.class_id] for x in parts]

    def result(self) -> Any:
        """The share, for each threshold if there are several."""
        right, wrong = self.variables[:2]
        return self._by_threshold(ops.divide_no_nan(right, right + wrong))

    def _restored_children(self) -> dict[str, Any]:
        """Older checkpoints have the true positives as "total", and both counts as "count"."""
        children = super()._restored_children()
        right, wrong = children.pop("variables")[:2]
        return children | {
            "total": Migration(lambda total: right.assign([total])),
            "count": Migration(lambda count: wrong.assign([count] - right)),
        }


class Recall(Precision):
    """Of the positive examples, the share that are predicted to be."""

    kept = "true_positives", "false_negatives"


class AUC(_Counts):
    """The area under the ROC curve, or under that of precision and recall ("PR")."""

    kept = tuple(_OUTCOMES)

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Any = None,
        *,
        from_logits: bool = False,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        if curve.upper() not in ("ROC", "PR") or summation_method not in _HEIGHTS:
            raise ValueError(f"curve is 'ROC' or 'PR', and summation_method in {list(_HEIGHTS)}.")
        if thresholds is None and num_thresholds < 2:
            raise ValueError(f"num_thresholds must be at least 2, not {num_thresholds}.")
        inner = (
            np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
        )
        super().__init__([-EPSILON, *inner, 1 + EPSILON], name, dtype)
        self.num_thresholds, self.thresholds = len(self._cuts), thresholds
        self.curve, self.summation_method = curve.upper(), summation_method
        self.from_logits = from_logits

    def _chosen(self, labels: Tensor, scores: Tensor, weight: Tensor) -> list[Tensor]:
        return [labels, ops.sigmoid(scores) if self.from_logits else scores, weight]

    def result(self) -> Any:
        """The area, as a sum of strips between the thresholds."""
        right, wrong = self.true_positives, self.false_positives
        positives = right + self.false_negatives
        if self.curve == "PR" and self.summation_method == "interpolation":
            return _area_under_precision(right, right + wrong, positives)
        x = y = ops.divide_no_nan(right, positives)
        if self.curve == "ROC":
            x = ops.divide_no_nan(wrong, wrong + self.true_negatives)
        else:
            y = ops.divide_no_nan(right, right + wrong)
        return ops.reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[self.summation_method](y[:-1], y[1:]))


_HEIGHTS: dict[str, Any] = {
    "interpolation": lambda a, b: (a + b) / 2,
    "minoring": ops.minimum,
    "majoring": ops.maximum,
}


def _area_under_precision(right: Any, predicted: Any, positives: Any) -> Tensor:
    """Between thresholds it is the counts that go in straight lines (Davis and Goadrich, 2006)."""
    gained, more, fewer = right[:-1] - right[1:], predicted[:-1], predicted[1:]
    slope = ops.divide_no_nan(gained, more - fewer)
    ratio = ops.where(fewer > 0, ops.divide_no_nan(more, fewer), 1.0)
    strips = slope * (gained + (right[1:] - slope * fewer) * ops.log(ratio))
    return ops.reduce_sum(ops.divide_no_nan(strips, positives[1:]))


class F1Score(Metric):
    """The harmonic mean of precision and recall, for each class or as an `average` over them."""

    def __init__(
        self,
        average: str | None = None,
        threshold: float | None = None,
        name: str = "f1_score",
        dtype: Any = None,
    ) -> None:
        if average not in (None, "micro", "macro", "weighted"):
            raise ValueError(f"average is None, 'micro', 'macro' or 'weighted', not {average!r}.")
        super().__init__(name=name, dtype=dtype)
        self.average, self.threshold = average, threshold

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        """Count a batch of one-hot labels. Without a threshold, the highest score is predicted."""
        labels, scores = (as_floats(x, self.dtype) for x in paired(y_true, y_pred))
        if self.threshold is None:
            predicted = (scores >= ops.reduce_max(scores, -1, keepdims=True)) & (scores > 1e-9)
        else:
            predicted = scores > self.threshold
        guesses, weight = (
            ops.cast(predicted, self.dtype),
            weights_for(scores, sample_weight, y_pred),
        )
        if not self.variables:
            self.counts = self.add_weight("counts", [3, scores.shape[-1]])
        rows = ops.stack([labels * guesses, guesses, labels]) * (1.0 if weight is None else weight)
        self.counts.assign_add(ops.reduce_sum(rows, list(range(1, rows.ndim - 1))))

    def result(self) -> Any:
        """The score."""
        if not self.variables:
            return ops.zeros([], self.dtype)
        counts = ops.reduce_sum(self.counts, 1) if self.average == "micro" else self.counts
        right, predicted, actual = counts[0], counts[1], counts[2]
        score = ops.divide_no_nan(2 * right, predicted + actual)
        if self.average == "weighted":
            return ops.divide_no_nan(ops.reduce_sum(score * actual), ops.reduce_sum(actual))
        return score if self.average is None else ops.reduce_mean(score)


class MeanIoU(Metric):
    """Intersection over union of the true and predicted pixels of each class, and the mean."""

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        super().__init__(name=name or "mean_io_u", dtype=dtype)
        self.num_classes, self.ignore_class, self.axis = num_classes, ignore_class, axis
        self.sparse_y_true, self.sparse_y_pred = sparse_y_true, sparse_y_pred
        self.total_cm = self.add_weight("total_confusion_matrix", [num_classes, num_classes])

    def _classes(self, y: TensorLike, is_sparse: bool) -> Tensor:
        return ops.reshape(ops.cast(y if is_sparse else ops.argmax(y, self.axis), "int32"), [-1])

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        """Add a batch to the confusion matrix."""
        labels = self._classes(y_true, self.sparse_y_true)
        both = labels, self._classes(y_pred, self.sparse_y_pred)
        rows, columns = (ops.one_hot(x, self.num_classes, dtype=self.dtype) for x in both)
        if sample_weight is not None:
            rows *= ops.reshape(as_floats(sample_weight, self.dtype), [-1, 1])
        if self.ignore_class is not None:
            rows *= ops.cast(ops.not_equal(labels, self.ignore_class), self.dtype)[:, None]
        self.total_cm.assign_add(ops.matmul(rows, columns, transpose_a=True))

    def result(self) -> Any:
        """The mean over the classes that occur."""
        both = ops.diag_part(self.total_cm)
        either = ops.reduce_sum(self.total_cm, 0) + ops.reduce_sum(self.total_cm, 1) - both
        occurring = ops.reduce_sum(ops.cast(either > 0, self.dtype))
        return ops.divide_no_nan(ops.reduce_sum(ops.divide_no_nan(both, either)), occurring)
