"""The labs run blank and solved, their checkers know the usual mistakes, and the sockets fit."""

import functools
import os
import re

import matplotlib
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import minitf as tf
from minitf import viz
from minitf.cli import main
from minitf.tutorial import check, labs
from minitf.tutorial.checking import EXERCISES

LABS = [
    "1_tape",
    "2_queue",
    "3_products",
    "4_forward_mode",
    "5_convolution",
    "6_optimizer",
    "7_passes",
    "8_kernel",
]
WAITS = "This cell waits"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    main(["tutorials", str(course)])
    return course / "labs"


@functools.cache
def read(path):
    return nbformat.read(path, as_version=4)


def solutions_of(folder, lab):
    """The text for each answer cell, by the name of its exercise."""
    (path,) = (folder / "solutions").glob(f"{lab}.py*")
    _, *parts = re.split(r"^# %% (\w+)\n", path.read_text(encoding="utf-8"), flags=re.M)
    engine = (folder / "solutions" / "engine.py").read_text(encoding="utf-8")
    return {**dict(zip(parts[::2], parts[1::2])), "lab8_engine": engine}


def graded(notebook, role):
    """The answer cells ("solution") or the check cells ("grade"), by their exercise."""
    cells = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get(role)]
    return {cell.metadata.nbgrader.grade_id.removesuffix("-answer"): cell for cell in cells}


def with_solutions(folder, lab):
    notebook, solutions = nbformat.read(folder / f"{lab}.ipynb", 4), solutions_of(folder, lab)
    for name, cell in graded(notebook, "solution").items():
        cell.source = re.match(r"(%%.*\n)?", cell.source)[0] + solutions[name]
    return notebook


def outputs(cell):
    return "".join(out.get("text") or out.data["text/plain"] for out in cell.outputs)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a notebook in an empty folder, with no names defined. One kernel serves all."""
    builds = str(tmp_path_factory.mktemp("ipython"))
    env = {**os.environ, "CFLAGS": "-O0 -g0", "OPENBLAS_NUM_THREADS": "1"}
    # These slow builds must stay out of the user's own cache.
    env.update(IPYTHONDIR=builds, XDG_CACHE_HOME=builds, MPLCONFIGDIR=matplotlib.get_cachedir())
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=300)

    def run(notebook):
        empty = str(tmp_path_factory.mktemp("lab"))
        start = f"import os\nos.chdir({empty!r})\n%reset -f"
        notebook.cells.insert(0, nbformat.v4.new_code_cell(start))
        client.nb = notebook
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        return notebook

    with client.setup_kernel(env=env):
        yield run


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_runs_blank_and_then_gets_all_points_solved(lab, folder, run):
    blank, solved = run(nbformat.read(folder / f"{lab}.ipynb", 4)), run(with_solutions(folder, lab))

    names = {name for name in EXERCISES if name.startswith(f"lab{lab[0]}_")}
    assert set(graded(blank, "grade")) == set(graded(blank, "solution")) == names
    for name in names:
        assert outputs(graded(blank, "grade")[name]).startswith("✗ There is no answer yet"), name
        assert outputs(graded(solved, "grade")[name]) == "✓ Right.", name
    assert WAITS in str(blank.cells) and WAITS not in str(solved.cells)
    assert str(solved.cells).count("image/png") > str(blank.cells).count("image/png")
    assert f"({lab}.ipynb)" in (folder / "README.md").read_text(encoding="utf-8")


def parts_of(folder, lab, old="", new=""):
    """What a lab's solutions define, with one piece of their text replaced."""
    text, parts = (folder / "solutions" / f"{lab}.py").read_text(encoding="utf-8"), {"tf": tf}
    assert old in text
    exec(text.replace(old, new), parts)
    return parts


def verdict(folder, name, old="", new=""):
    """What the notebook's own check cell says of the solution, so changed."""
    lab = LABS[int(name[3]) - 1]
    source = graded(read(folder / f"{lab}.ipynb"), "grade")[name].source
    return eval(source, {**parts_of(folder, lab, old, new), "check": check})


ADDS_UP = "grads[x] = grads.get(x, 0) + partial"
MISTAKES = [
    ("lab1_ops", "(-g,)", "-g", "has a comma"),
    ("lab1_ops", "(g * z,)", "(z,)", "g times the slope"),
    ("lab1_ops", '"tanh", np.tanh', '"tanh", lambda x: tf.tanh(x).numpy()', "built-in"),
    ("lab1_tape", "in OPEN_TAPES:", "in OPEN_TAPES[-1:]:", "one tape inside another"),
    ("lab1_tape", "        return self\n", "", "__enter__"),
    ("lab1_tensor", "-self + other", "self - other", "order of the operands"),
    ("lab1_tensor", "    __rmul__ = __mul__\n", "", "Which method"),
    ("lab1_tensor", "apply(neg, self)", "Tensor(-self.value)", "forgets"),
    ("lab1_backward", ADDS_UP, "grads[x] = partial", "add up"),
    (
        "lab1_backward",
        ADDS_UP,
        "grads[x] = grads[x].__iadd__(partial) if x in grads else partial",
        "+=",
    ),
    ("lab1_backward", "if z in grads:", "if True:", "not there"),
    ("lab2_counts", "            pending[x] += 1", "            pending[x] = 1", "two uses"),
    ("lab2_mark", "return marked", "return set(users)", "too much"),
    ("lab2_queue", "if self.pending[x] == 0:", "if True:", "still to come|only once"),
    ("lab2_queue", "if x in self.marked:", "if True:", "not marked"),
    ("lab2_queue", "popleft()", "pop()", "from the front"),
    ("lab2_gradients", "mark(y, xs))", "set(count_pending(y)))", "none of its op's inputs"),
    ("lab3_unbroadcast", ", keepdims=True)\n\n", ")\n\n", "should have"),
    ("lab3_shapes", "np.expand_dims(g, axes)", "np.resize(g, x.shape)", "axes back"),
    ("lab3_matmul", "np.swapaxes(y, -1, -2)", "y.T", "last two axes"),
    ("lab3_loss", "x - x.max(axis=1, keepdims=True)", "x - x.max()", "its own maximum"),
    ("lab3_loss", "g * slopes", "slopes", "not always 1"),
    ("lab4_rules", "d[0] * y + x * d[1]", "d[0] * d[1]", "add up"),
    ("lab4_order", "return list(listed)", "return list(listed)[::-1]", "before one of its inputs"),
    ("lab4_tangent", "np.zeros_like", "np.ones_like", "stand still"),
    ("lab4_jacobian", "axis=-1", "axis=0", "a column"),
    ("lab4_agree", "rng.normal(size=np.shape(z))", "np.ones(np.shape(z))", "ignores g"),
    ("lab5_unpatch", "+= g", "= g", "several windows"),
    ("lab5_conv", "pad : pad + x.shape[1]", "pad:-pad", "0:-0"),
    ("lab5_pool", "wins / wins.sum(axis=(3, 4), keepdims=True)", "wins", "tie"),
    ("lab6_momentum", "if self.velocities is None:", "if True:", "from step to step"),
    ("lab6_adam", " / (1 - self.beta1**self.t)", "", "corrected"),
    ("lab6_adam", " + 1e-8", "", "0 if g is 0"),
    ("lab6_clip", "max(length, most)", "length", "stay as they are"),
    ("lab6_batches", "range(0, count, size)", "range(0, count - size + 1, size)", "may be short"),
    ("lab6_batches", "rng.permutation", "np.random.permutation", "same seed"),
    ("lab6_fit", "loss * len(batch)", "loss * size", "weighs less"),
    ("lab7_unused", "kept[::-1]", "kept", "nothing has filled"),
    ("lab7_fold", "dict(plan.constants), []", "plan.constants, []", "changes the plan"),
    ("lab7_fold", "x in constants for", "x in plan.constants for", "folded slot"),
    ("lab7_merge", "[renamed.get(y, y) for y in plan.results]", "plan.results", "readers too"),
    ("lab7_last_uses", "last[slot] = i", "last.setdefault(slot, i)", "still uses it"),
]


@pytest.mark.parametrize(("name", "old", "new", "hint"), MISTAKES, ids=[m[0] for m in MISTAKES])
def test_a_usual_mistake_gets_its_hint(name, old, new, hint, folder):
    found = verdict(folder, name, old, new)
    assert not found and any(words in found.text for words in hint.split("|")), found


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("lab2_counts", "{y: 0}, [y]", "{}, [y]"),
        ("lab5_patches", "return result", "return result.astype(np.float32)"),
        (
            "lab6_batches",
            "[order[start : start + size] for start in range(0, count, size)]",
            "(list(order[i : i + size]) for i in range(0, count, size))",
        ),
        ("lab7_last_uses", "return done", "return [set(slots) for slots in done]"),
    ],
)
def test_another_right_answer_is_taken(name, old, new, folder):
    assert verdict(folder, name, old, new)


def test_a_walk_is_stopped_if_it_recurses_or_takes_every_path():
    def recursive(y, listed=None):
        listed = {} if listed is None else listed
        for x in y.inputs if y not in listed else ():
            recursive(x, listed)
        return list(listed.setdefault(y, None) or listed)

    def every_path(y):
        found, stack = [], [y]
        while stack:
            found.append(stack.pop())
            stack.extend(found[-1].inputs)
        return list(dict.fromkeys(reversed(found)))

    assert "not recursion" in check("lab4_order", recursive).text
    assert "once per path" in check("lab4_order", every_path).text


def test_a_kernel_must_be_compiled_and_typed(tmp_path, monkeypatch):
    from Cython.Build.Inline import cython_inline

    monkeypatch.setenv("CFLAGS", "-O0 -g0")
    source = """
def untyped(x, beta, out):
    average = 0
    for i in range(len(x)):
        average = out[i] = beta * average + (1 - beta) * x[i]

def by_numpy(x, out):
    import numpy as np
    x = np.asarray(x)
    np.asarray(out)[:] = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + 1e-5)
"""
    compiled, plain = cython_inline(source, lib_dir=str(tmp_path), locals={}, globals={}), {}
    exec(source, plain)
    assert "not compiled" in check("lab8_smooth", plain["untyped"]).text
    assert "C types" in check("lab8_smooth", compiled["untyped"]).text
    assert "temporary array" in check("lab8_normalize", compiled["by_numpy"]).text


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("", "", "Right"),
        ("import numpy as np", "import numpy as np, minitf", "It imports minitf"),
        ("import numpy as np", "import numpy as np; __import__('minitf')", "and not minitf"),
        ("labels, 20, 64", "labels, 0, 64", "never calls `gradients`"),
        ("Adam(0.01), x, labels, 20", "Adam(1e-5), x, labels, 1", "needs 95%"),
        ("self.grads.get(x, 0) + partial", "partial", "the gradient for a"),
    ],
)
def test_the_engine_must_reach_95_percent_without_minitf(
    old, new, hint, folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    text = (folder / "solutions" / "engine.py").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(text.replace(old, new), encoding="utf-8")
    assert hint in check("lab8_engine", str(tmp_path / "mine.py")).text


def diamond(x):
    a = x * x
    b = a * 5
    y = a + b
    return y


def plugged(parts):
    return labs.plug_traversal(lambda y, xs: parts["Traversal"](y, parts["mark"](y, xs)))


def test_a_right_traversal_is_drawn_as_minitfs_own(folder):
    mine = viz.trace(diamond, 3, traversal=plugged(parts_of(folder, "2_queue")))
    its = viz.trace(diamond, 3)
    assert mine.gradients == {"x": 36}
    for field in ("op", "queue", "pending", "partials"):
        assert [getattr(step, field) for step in mine] == [getattr(step, field) for step in its]


def test_a_wrong_traversal_is_drawn_as_it_is(folder):
    overwrites = parts_of(folder, "2_queue", "self.grads.get(x, 0) + partial", "partial")
    assert viz.trace(diamond, 3, traversal=plugged(overwrites)).gradients == {"x": 15}
    with pytest.raises(TypeError, match="traversal="):
        viz.trace(diamond, 3, along=1, traversal=plugged(overwrites))


def test_a_plugged_op_has_the_students_gradient_in_a_graph():
    doubled = labs.Op("product", np.multiply, lambda g, z, x, y: (2 * g * y, g * x))
    with tf.Graph().as_default(), tf.Session() as session:
        x, y = tf.placeholder(tf.float32, [None]), tf.constant([5.0])
        slopes = tf.gradients(labs.plug_op(doubled)(x, y), [x, y])
        assert np.concatenate(session.run(slopes, {x: [3]})).tolist() == [10, 3]


def test_plugged_passes_shorten_a_sessions_plan_and_keep_its_effects(folder):
    parts, lengths = parts_of(folder, "7_passes"), []

    def improve(plan):
        return parts["drop_unused"](parts["merge_duplicates"](parts["fold_constants"](plan)))

    def count(steps):
        lengths.append(len(steps))
        return steps

    passes = [count, labs.plug_pass(improve), lambda steps: count(steps)]
    with tf.Graph().as_default(), tf.Session(passes=passes) as session:
        x, total = tf.placeholder(tf.float32, [2]), tf.Variable(0.0)
        scale = tf.sqrt(4.0)
        grow = total.assign_add(tf.reduce_sum(x * scale + x * scale))
        session.run(total.initializer)
        assert [session.run(grow, {x: [1, 2]}) for _ in range(2)] == [12, 24]
    assert lengths[-2] - lengths[-1] == 2  # The root, and one of the products.
