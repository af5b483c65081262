"""How the loops of a model tell callbacks what happens."""

from typing import Any

from minitf.keras.engine.distribution import is_follower


class Callback:
    """The base of callbacks. A subclass defines any of the hooks below, and may use `self.model`.

    - `on_train_begin(logs)` and `on_train_end(logs)`; the same with `test` and `predict`
    - `on_epoch_begin(epoch, logs)` and `on_epoch_end(epoch, logs)`
    - `on_train_batch_begin(batch, logs)` and `..._end`; the same with `test` and `predict`
    """

    model: Any = None
    params: Any = None

    def set_model(self, model: Any) -> None:
        """Called first, with the model."""
        self.model = model

    def set_params(self, params: dict[str, Any]) -> None:
        """Called by `fit` with its numbers of "epochs" and "steps"."""
        self.params = params

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        """A hook that was not overridden."""

    on_train_begin = on_train_end = on_test_begin = on_test_end = _ignore
    on_predict_begin = on_predict_end = on_epoch_begin = on_epoch_end = _ignore
    on_train_batch_begin = on_train_batch_end = on_batch_begin = on_batch_end = _ignore
    on_test_batch_begin = on_test_batch_end = _ignore
    on_predict_batch_begin = on_predict_batch_end = _ignore


def _hook(callback: Callback, event: str) -> Any:
    """The method with which `callback` listens for `event`, or None."""
    for name in (event, event.replace("train_batch", "batch")):  # The second is the older name.
        method = getattr(callback, name)
        if getattr(method, "__func__", None) is not Callback._ignore:
            return method
    return None


class CallbackList:
    """The callbacks of one loop."""

    def __init__(self, callbacks: Any, model: Any) -> None:
        skips_logs = is_follower(model)
        self._callbacks = [c for c in callbacks if not (skips_logs and hasattr(c, "_writes_logs"))]
        self.call("set_model", model)

    def set_params(self, params: dict[str, Any]) -> None:
        """Pass on the settings of `fit`."""
        self.call("set_params", params)

    def hooks(self, event: str) -> list[Any]:
        """The methods that listen for `event`. With none, a loop need not read its metrics."""
        found = [_hook(callback, event) for callback in self._callbacks]
        return [hook for hook in found if hook is not None]

    def call(self, event: str, *details: Any) -> None:
        """Call all that listen for `event`."""
        for hook in self.hooks(event):
            hook(*details)


class History(Callback):
    """What `fit` returns: `history` has a list for each metric, with a number for each epoch."""

    def __init__(self) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[float]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Take note of the epoch's results."""
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)
