"""The optimizers of `tf.train`. Their formulas are in `updates.py`."""

from collections.abc import Iterable, Sequence

from minitf.core import Tensor, init_scope, name_scope
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.variable import Variable
from minitf.train import sparse_updates, updates
from minitf.train.base_optimizer import Setting, Update, as_gradient, read_setting
from minitf.train.optimizer import Optimizer
from minitf.train.tracking import Stored


class GradientDescentOptimizer(Optimizer):
    """Step against the gradient: `w -= learning_rate * g`."""

    def __init__(
        self, learning_rate: Setting, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        if type(g) is IndexedSlices:
            return sparse_updates.descend(variable, settings[0], g)
        return updates.ResourceApplyGradientDescent(variable.handle, settings[0], g)


class AdamOptimizer(Optimizer):
    """Step along a running mean of the gradient, divided by its running root mean square."""

    slots = {"m": 0.0, "v": 0.0}
    _rule = updates.ResourceApplyAdam
    _betas, _epsilon = Stored("_betas"), Stored("_epsilon")

    def __init__(
        self,
        learning_rate: Setting = 0.001,
        beta1: Setting = 0.9,
        beta2: Setting = 0.999,
        epsilon: Setting = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._betas, self._epsilon = learning_rate, (beta1, beta2), epsilon

    def build(self, var_list: Iterable[Variable]) -> None:
        """Make the powers of the betas, and the slots of those variables that have none yet."""
        variables = list(var_list)
        # The powers belong to one graph. An optimizer that moves on to another starts afresh.
        graphs = [getattr(v, "graph", None) for v in self._shared[:1] + variables[:1]]
        if not self._shared or graphs[0] is not graphs[-1]:
            with init_scope(), name_scope(""):
                self._shared = [
                    Variable(beta, trainable=False, name=name)
                    for beta, name in zip(self._betas, ("beta1_power", "beta2_power"))
                ]
            self._grew()
        super().build(variables)

    def _settings(self) -> Sequence[Setting]:
        return [*self._shared, self._learning_rate, *self._betas, self._epsilon]

    def _finish(self) -> list[Update]:
        return [
            power.assign(power * read_setting(beta, power.dtype), read_value=False)
            for power, beta in zip(self._shared, self._betas)
        ]


class MomentumOptimizer(Optimizer):
    """Step along a decaying sum of past gradients. With `use_nesterov`, look one step ahead."""

    slots = {"momentum": 0.0}
    _momentum = Stored("_momentum")

    def __init__(
        self,
        learning_rate: Setting,
        momentum: Setting,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum = learning_rate, momentum
        self._use_nesterov = bool(use_nesterov)

    def _settings(self) -> Sequence[Setting]:
        return [self._learning_rate, self._momentum]

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        rate, momentum = settings
        return updates.ResourceApplyMomentum(
            *self._handles(variable), rate, g, momentum, use_nesterov=self._use_nesterov
        )


class AdagradOptimizer(Optimizer):
    """Divide each step by the root of the sum of all squared gradients so far."""

    _rule = updates.ResourceApplyAdagrad

    def __init__(
        self,
        learning_rate: Setting,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive, not {initial_accumulator_value}: "
                "the first step divides by its root."
            )
        super().__init__(use_locking, name)
        self._learning_rate, self.slots = learning_rate, {"accumulator": initial_accumulator_value}

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        if type(g := as_gradient(g, variable)) is IndexedSlices:
            squares = self._slots_of(variable)["accumulator"]
            return sparse_updates.adagrad(variable, squares, settings[0], g)
        return super()._apply_rule(g, variable, settings)


class AdadeltaOptimizer(Optimizer):
    """Scale the gradient by the size of recent steps over the size of recent gradients."""

    slots = {"accum": 0.0, "accum_update": 0.0}
    _rule = updates.ResourceApplyAdadelta
    _rho, _epsilon = Stored("_rho"), Stored("_epsilon")

    def __init__(
        self,
        learning_rate: Setting = 0.001,
        rho: Setting = 0.95,
        epsilon: Setting = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._rho, self._epsilon = learning_rate, rho, epsilon

    def _settings(self) -> Sequence[Setting]:
        return [self._learning_rate, self._rho, self._epsilon]


class RMSPropOptimizer(Optimizer):
    """Divide the gradient by its running root mean square, or if `centered` by its deviation."""

    _decay, _momentum, _epsilon = Stored("_decay"), Stored("_momentum"), Stored("_epsilon")

    def __init__(
        self,
        learning_rate: Setting,
        decay: Setting = 0.9,
        momentum: Setting = 0.0,
        epsilon: Setting = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum = learning_rate, decay, momentum
        self._epsilon = epsilon
        self.slots = {"rms": 1.0, **({"mg": 0.0} if centered else {}), "momentum": 0.0}

    def _settings(self) -> Sequence[Setting]:
        return [self._learning_rate, self._decay, self._momentum, self._epsilon]

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        w, rms, *mean, momentum = self._handles(variable)
        rule = updates.ResourceApplyCenteredRMSProp if mean else updates.ResourceApplyRMSProp
        return rule(w, *mean, rms, momentum, *settings, g)
