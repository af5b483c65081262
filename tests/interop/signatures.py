"""Hold every public signature outside `tf.keras` and `tf.train` against TensorFlow's.

    signatures.py TENSORFLOW_PYTHON            fail on a difference that signatures.txt lacks
    signatures.py TENSORFLOW_PYTHON --write    write that list anew

An argument differs if minitf refuses it, has another in its position, or gives it another default.
"""

import inspect
import json
import subprocess
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

LIST = Path(__file__).with_name("signatures.txt")
ON_FIRST_USE = ["autograph", "compat", "data", "summary"]
ELSEWHERE = {"keras", "raw_ops", "v2", "compat"}


def public_callables(space, path=""):
    """Pairs of a dotted name and a function, class or method."""
    names = vars(space) if isinstance(space, SimpleNamespace) else getattr(space, "__all__", [])
    for name in dict.fromkeys([*names, *([] if path else ON_FIRST_USE)]):
        value = getattr(space, name)
        if isinstance(value, (ModuleType, SimpleNamespace)) and value is not space:
            if (
                name not in ELSEWHERE or name in ON_FIRST_USE and not path
            ) and path + name != "train":
                yield from public_callables(value, f"{path}{name}.")
        elif callable(value):
            yield path + name, value
            for member in dir(value) if inspect.isclass(value) else []:
                method = getattr(value, member)
                is_ours = (getattr(method, "__module__", None) or "").startswith("minitf")
                if member[0] != "_" and inspect.isroutine(method) and is_ours:
                    yield f"{path}{name}.{member}", method


def describe(tf, name):
    """The positions, keywords and plain defaults of `tf.<name>`, or None if it has none."""
    try:
        value, owner = tf, None
        for part in name.split("."):
            value, owner = getattr(value, part), value
        is_plain_class = inspect.isclass(value) and "old_order" not in vars(value)
        call = value.__init__ if is_plain_class and inspect.isfunction(value.__init__) else value
        parameters = list(inspect.signature(call).parameters.values())
    except (AttributeError, ImportError, TypeError, ValueError):
        return None
    is_method = inspect.isclass(owner) and not isinstance(
        inspect.getattr_static(owner, part), (staticmethod, classmethod)
    )
    parameters = parameters[is_method or call is not value :]
    old_order = getattr(value, "old_order", None)
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "order": old_order or [p.name for p in named if p.kind is not p.KEYWORD_ONLY],
        "names": [p.name for p in named] + (old_order or []),
        "takes_any": not old_order and any(p.kind is p.VAR_KEYWORD for p in parameters),
        "defaults": {
            p.name: p.default for p in named if type(p.default) in (bool, int, float, str)
        },
    }


def differences(ours, theirs):
    refused = [name for name in theirs["names"] if name not in ours["names"]]
    if refused and not ours["takes_any"]:
        yield f"refuses {', '.join(refused)}"
    for mine, other in zip(ours["order"], theirs["order"]):
        if mine != other and (mine in theirs["names"] or other in ours["names"]):
            yield f"has {mine} in the position of {other}"
    for name, default in theirs["defaults"].items():
        if name != "name" and ours["defaults"].get(name, default) != default:
            yield f"has {name}={ours['defaults'][name]!r} for {default!r}"


def compare(tensorflow_python):
    import minitf

    names = [name for name, _ in public_callables(minitf)]
    command = [tensorflow_python, __file__, "--describe"]
    answer = subprocess.run(command, input=json.dumps(names), text=True, capture_output=True)
    if answer.returncode:
        sys.exit(answer.stderr)
    pairs = {n: (describe(minitf, n), d) for n, d in zip(names, json.loads(answer.stdout))}
    pairs = {name: pair for name, pair in pairs.items() if all(pair)}
    print(f"Compared {len(pairs)} signatures.")
    found = {f"{name} {text}" for name, pair in pairs.items() for text in differences(*pair)}
    return sorted(line for line in found if not _repeats(line, found))


def _repeats(line, found):
    return line.startswith("compat.v1.") and line.removeprefix("compat.v1.") in found


def main(describe=describe, compare=compare, listed=LIST):
    if sys.argv[1] == "--describe":
        import tensorflow

        return print(json.dumps([describe(tensorflow, name) for name in json.load(sys.stdin)]))
    found = compare(sys.argv[1])
    if "--write" in sys.argv:
        listed.write_text("\n".join(found) + "\n")
    if new := sorted(set(found) - set(listed.read_text().splitlines())):
        sys.exit("\n".join(["These differences are not listed:", *new]))
    return None


if __name__ == "__main__":
    main()
