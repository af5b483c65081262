"""Lab 7: running a plan, three passes, and when a value can be let go."""

from __future__ import annotations

import functools
import itertools
import textwrap
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from minitf.tutorial.checking import Wrong, close, exercise, fresh
from minitf.tutorial.labs.checkers.trying import own
from minitf.tutorial.labs.records import Op, Plan, Step

# A step is written as its output, its op and its inputs. x and y are fed; k and l are constant.
_PLANS = [
    ("afx bhay", "b"),
    ("afx bfa cfb dhxy", "d"),
    ("afk bhal chxb", "cb"),
    ("afx bfx chay dhby ehcd", "e"),
    ("afx bfx cfx", "cab"),
    ("ahxy bhyx chab", "c"),
    ("afx bFx chab", "c"),
    ("ahxx bhaa cfb", "acxk"),
    ("afx bhaa", "b"),
    ("afx bfa", "bab"),
]


def _op(name: str) -> Op:
    weights = fresh(0.5, 1, 2) * [1, -1]

    def forward(*xs: Any) -> Any:
        return np.sin(1 + sum(w * x for w, x in zip(weights, xs)))

    def backward(*_: Any) -> Any:
        raise Wrong("A plan only runs forwards.")

    return Op(name, forward, backward)


def _random_text() -> tuple[str, str]:
    rng, slots, steps = np.random.default_rng(), list("xykl"), list[str]()
    for output in "abcdeijmnopqrs":
        op = rng.choice(list("fFh"))
        work = op + "".join(rng.choice(slots, 2 if op == "h" else 1))
        steps.append(output + (rng.choice(steps)[1:] if steps and rng.random() < 0.3 else work))
        slots.append(output)
    return " ".join(steps), "s" + rng.choice(slots)


def _plans() -> Iterator[Plan]:
    for text, results in [*_PLANS, *(_random_text() for _ in range(8))]:
        ops = {"f": _op("f"), "F": _op("f"), "h": _op("h")}  # As two sums over different axes.
        steps = [Step(ops[word[1]], tuple(word[2:]), word[0]) for word in text.split()]
        yield Plan(["x", "y"], {"k": fresh(-2, 2, 3), "l": fresh(-2, 2, 3)}, steps, list(results))


def _demand(plan: Plan, fed: Any) -> tuple[list[Any], set[Hashable]]:
    """The results, by asking for each from the end; and the slots that were asked for."""
    makers, asked = {step.output: step for step in plan.steps}, set()
    known = {**plan.constants, **dict(zip(plan.feeds, fed))}

    @functools.cache
    def value(slot: Hashable) -> Any:
        asked.add(slot)
        step = makers.get(slot)
        return known[slot] if step is None else step.op.forward(*map(value, step.inputs))

    return list(map(value, plan.results)), asked


def _called(answer: Any, plan: Plan, *values: Any) -> Any:
    copy = Plan(list(plan.feeds), dict(plan.constants), list(plan.steps), list(plan.results))
    result = own(answer, copy, *values)
    if str(copy) != str(plan):
        raise _wrong("It changes the plan that it was given. Copy what you add to.", plan)
    return result


def _wrong(text: str, plan: Plan) -> Wrong:
    return Wrong(f"{text} The plan was:\n{textwrap.indent(str(plan), '  ')}")


@exercise
def lab7_run(answer: Any) -> None:
    """`answer(plan, *values)` gives a list with the value of each result."""
    for plan in _plans():
        fed = fresh(-2, 2, 2, 3)
        if not close(_called(answer, plan, *fed), _demand(plan, fed)[0]):
            raise _wrong("It must return a list, with the value in each slot of `results`.", plan)


def _try_pass(answer: Any, what_is_left: Callable[[Plan], str]) -> None:
    """A pass must change no result, and leave none of its work undone."""
    for plan in _plans():
        after, fed = Plan(*_called(answer, plan)), fresh(-2, 2, 2, 3)
        if list(after.feeds) != plan.feeds:
            raise _wrong("The feeds must stay as they are.", plan)
        filled = {*after.feeds, *after.constants}
        for step in after.steps:
            if not filled.issuperset(step.inputs):
                raise _wrong(f"Step {step.output} reads a slot that nothing has filled yet.", plan)
            filled.add(step.output)
        if not filled.issuperset(after.results):
            raise _wrong("Nothing fills the slot of a result. Results are readers too.", plan)
        if not close(_demand(after, fed)[0], _demand(plan, fed)[0], 1e-9):
            hint = "The order of inputs matters, and two different ops may share a name."
            raise _wrong(f"The new plan gives other results. {hint}", plan)
        if left := what_is_left(after):
            raise _wrong(left, plan)


@exercise
def lab7_unused(answer: Any) -> None:
    """`answer(plan)` has only the steps that a result needs."""

    def what_is_left(plan: Plan) -> str:
        asked = _demand(plan, np.zeros((2, 3)))[1]
        left = [step.output for step in plan.steps if step.output not in asked]
        return f"No result needs {left[0]}. Its readers may be unused too." if left else ""

    _try_pass(answer, what_is_left)


@exercise
def lab7_fold(answer: Any) -> None:
    """`answer(plan)` has no step that reads only constants."""

    def what_is_left(plan: Plan) -> str:
        left = [step.output for step in plan.steps if plan.constants.keys() >= set(step.inputs)]
        return f"Step {left[0]} reads only constants. A folded slot is one too." if left else ""

    _try_pass(answer, what_is_left)


@exercise
def lab7_merge(answer: Any) -> None:
    """`answer(plan)` has no two steps that do the same."""

    def what_is_left(plan: Plan) -> str:
        for a, b in itertools.combinations(plan.steps, 2):
            if a.op == b.op and list(a.inputs) == list(b.inputs):
                return f"{a.output} and {b.output} do the same. One merge can lead to the next."
        return ""

    _try_pass(answer, what_is_left)


@exercise
def lab7_last_uses(answer: Any) -> None:
    """`answer(plan)` gives, for each step, the slots that can be emptied after it."""
    for plan in _plans():
        got = [list(slots) for slots in _called(answer, plan)]
        if len(got) != len(plan.steps):
            raise _wrong("It must return a list, with a collection of slots for each step.", plan)
        owned = {step.output for step in plan.steps} - set(plan.results)
        for i, slots in enumerate(got):
            for slot in slots:
                if slot not in owned:
                    raise _wrong(f"{slot} is a feed, constant or result, or is listed twice.", plan)
                owned.remove(slot)
                if any(slot in (*step.inputs, step.output) for step in plan.steps[i + 1 :]):
                    raise _wrong(f"{slot} is let go while a later step still uses it.", plan)
                if slot not in (*plan.steps[i].inputs, plan.steps[i].output):
                    raise _wrong(f"{slot} is kept for longer than it is needed.", plan)
        if owned:
            raise _wrong(f"{min(map(str, owned))} is never let go. Does anything read it?", plan)
