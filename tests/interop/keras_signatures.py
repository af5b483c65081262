"""Hold every public signature of `tf.keras` and `tf.train` against TensorFlow's.

    keras_signatures.py TENSORFLOW_PYTHON            fail on a difference that the list lacks
    keras_signatures.py TENSORFLOW_PYTHON --write    write keras_signatures.txt anew

A constructor's `**kwargs` stands for the keywords of its base class. An argument differs if minitf
refuses it, has another in its position, or gives it another default.
"""

import inspect
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from signatures import differences, main, public_callables

LIST = Path(__file__).with_suffix(".txt")
KINDS = "initializer", "regularizer", "constraint"
INTERNAL = {
    "rank",
    "pool_dimensions",
    "pool_mode",
    "previous_mask",
    "_",
}  # Of Keras's base classes.


def find(tf, name):
    for root in (tf, tf.compat.v1):
        try:
            for part in name.split("."):
                root = getattr(root, part)
            return root
        except (AttributeError, ImportError):
            continue
    return None


def without_cycles(space):
    """Some namespaces hold themselves, under an older name."""
    members = {name: getattr(space, name) for name in space.__all__}
    return SimpleNamespace(
        **{
            name: without_cycles(value) if inspect.ismodule(value) else value
            for name, value in members.items()
            if value is not space
        }
    )


def calls_of(value):
    """A function; or a constructor, and those to which it passes its other keywords."""
    if not inspect.isclass(value):
        return [value]
    calls = [vars(base)["__init__"] for base in value.__mro__[:-1] if "__init__" in vars(base)]
    ends = [
        i for i, call in enumerate(calls) if not inspect.getfullargspec(inspect.unwrap(call)).varkw
    ]
    cell = calls_of(value.cell_class) if hasattr(value, "cell_class") else []
    return calls[: ends[0] + 1 if ends else None] + cell


def describe(tf, name, accepted=()):
    try:
        calls = calls_of(find(tf, name))
        lists = [list(inspect.signature(call).parameters.values()) for call in calls]
    except (TypeError, ValueError):
        return None
    if not lists:
        return None
    named = [[p for p in ps if p.name != "self" and p.kind is not p.VAR_KEYWORD] for ps in lists]
    every = [p for ps in named for p in ps if p.kind is not p.VAR_POSITIONAL]
    # These pass their other keywords on to a function, or have a set for each of their weights.
    value = find(tf, name)
    if "options" in {p.name for ps in lists for p in ps} and hasattr(value, "function"):
        every += list(inspect.signature(value.function).parameters.values())
    weights = [*value.kernels, "bias"] if hasattr(value, "kernels") else []
    accepted = [*accepted, *(f"{w}_{kind}" for w in weights for kind in KINDS)]
    every = [p for p in every if p.name not in INTERNAL]
    is_named = ["name"] if hasattr(value, "__wrapped__") and name.startswith("train.") else []
    rest = [p.name for p in lists[-1] if p.kind is p.VAR_KEYWORD]
    checks_rest = "unused" in {p.name for ps in lists for p in ps}
    return {
        "order": [p.name for p in named[0] if p.kind is p.POSITIONAL_OR_KEYWORD],
        "other_order": getattr(calls[0], "other_order", None),
        "names": [p.name for p in every] + (accepted if checks_rest else []) + is_named,
        "takes_any": bool(rest) and not checks_rest,
        "defaults": {
            p.name: p.default for p in every[::-1] if type(p.default) in (bool, int, float, str)
        },
    }


def fewest_differences(ours, theirs):
    orders = filter(None, [ours["order"] or [None], ours["other_order"]])
    return min((list(differences(ours | {"order": order}, theirs)) for order in orders), key=len)


def compare(tensorflow_python):
    import minitf
    from minitf.keras.engine.arguments import HINTS, NEUTRAL

    names = {}
    for space in ("keras", "train"):
        for name, value in public_callables(without_cycles(getattr(minitf, space)), f"{space}."):
            names.setdefault(getattr(value, "__func__", value), name)  # An inherited method, once.
    command = [tensorflow_python, __file__, "--describe"]
    asked = list(names.values())
    answer = subprocess.run(command, input=json.dumps(asked), text=True, capture_output=True)
    if answer.returncode:
        sys.exit(answer.stderr)
    ours = [describe(minitf, name, [*NEUTRAL, *HINTS]) for name in asked]
    rows = [row for row in zip(asked, ours, json.loads(answer.stdout)) if all(row)]
    print(f"Compared {len(rows)} signatures of Keras and tf.train.")
    return sorted(f"{name} {text}" for name, *pair in rows for text in fewest_differences(*pair))


if __name__ == "__main__":
    main(describe, compare, LIST)
