"""Every notebook runs, every solution passes, and the checkers reject the usual mistakes."""

import runpy
from collections import deque
from pathlib import Path

import nbformat
import numpy as np
import pytest

import minitf as tf
from minitf.cli import main
from minitf.control_flow import close_loop, merge, switch
from minitf.raw_ops import Enter, Exit, LoopCond, NextIteration
from minitf.tutorial import Wrong, chain_rule, check
from minitf.tutorial.checking import EXERCISES

COURSE = Path(__file__).parents[2] / "tutorials"
NOTEBOOKS = sorted(COURSE.glob("*.ipynb"))
executed = runpy.run_path(str(COURSE / "refresh.py"))["executed"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_exercises_are_left_for_the_student(path):
    cells = [cell for cell in executed(path).cells if cell.cell_type == "code"]
    verdicts = [
        cell.outputs[-1].data["text/plain"]
        for cell in cells
        if cell.metadata.get("nbgrader", {}).get("points")
    ]
    assert len(verdicts) == sum(bool(c.metadata.get("nbgrader", {}).get("solution")) for c in cells)
    assert verdicts and all(verdict.startswith("✗") for verdict in verdicts)
    assert path.stat().st_size < 1_000_000
    assert f"({path.name})" in (COURSE / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebooks_solutions_pass_all_its_exercises(path, capsys):
    solution = COURSE / "solutions" / f"{path.stem}.py"
    runpy.run_path(str(solution))
    asked = {
        name for name in EXERCISES if f'check(\\"{name}\\"' in path.read_text(encoding="utf-8")
    }
    assert asked and capsys.readouterr().out.splitlines() == ["✓ Right."] * len(asked)


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize("blank", [..., None, [], lambda *_: ..., lambda *_: None])
def test_a_blank_answer_is_rejected(name, blank):
    assert not check(name, blank)


def traversal_with(fault):
    def gradient(y, x, rule):
        pending, stack = {y.op: 0}, [y.op]
        while stack:
            for tensor in stack.pop().inputs:
                stack += [] if tensor.op in pending else [tensor.op]
                pending[tensor.op] = pending.get(tensor.op, 0) + 1
                if fault == "all consumers":
                    ops = tensor.consumers()
                    pending[tensor.op] = sum(
                        t is tensor for op in ops for t in op.inputs if not op.forward_op
                    )
        partials, queue = {y.op: [tf.ones_like(y)]}, deque([y.op])
        while queue:
            op = queue.popleft()
            for tensor, g in zip(op.inputs, rule(op, tf.add_n(partials[op]))):
                partials[tensor.op] = [g] + (
                    [] if fault == "overwrite" else partials.get(tensor.op, [])
                )
                pending[tensor.op] -= 1
                if pending[tensor.op] == 0 or fault == "early":
                    queue.append(tensor.op)
        return tf.add_n(partials[x.op]) if x.op in partials else None

    return gradient


def recursive_traversal(y, x, rule):
    order, partials = {}, {y.op: [tf.ones_like(y)]}

    def visit(op):
        for tensor in op.inputs if op not in order else ():
            visit(tensor.op)
        order[op] = None

    visit(y.op)
    for op in reversed(order):
        for tensor, g in zip(op.inputs, rule(op, tf.add_n(partials[op]))):
            partials.setdefault(tensor.op, []).append(g)
    return tf.add_n(partials[x.op])


def walks_every_path(y, x, rule):
    stack = [y.op]
    while stack:
        stack += [tensor.op for tensor in stack.pop().inputs]
    return traversal_with(None)(y, x, rule)


def softplus_with(forward, rule):
    op = tf.define_op("MySoftplus", "x", forward)
    op.gradient("x")(lambda node, g: rule(g, node.inputs[0]))
    return op


def stable(x):
    return np.logaddexp(0, x)


def read_outside_the_block(v):
    before, after = v.read_value(), v.read_value()
    with tf.control_dependencies([before]):
        reset = v.assign(10.0, read_value=False)
    with tf.control_dependencies([reset]):
        bump = v.assign_add(1.0, read_value=False)
    with tf.control_dependencies([bump]):
        return before, tf.identity(after)


def countdown_past_its_switch(start):
    first = Enter(data=start, frame_name="down", is_constant=False)
    three = Enter(data=3, frame_name="down", is_constant=True)
    value, _ = merge([first, first])
    close_loop(value.op, NextIteration(data=value - three))
    return Exit(data=switch(value, LoopCond(input=value >= three))[0])


def counts_in_python(w):
    counts = iter(range(1, 99))
    return lambda: w.assign_sub(1 / next(counts))


MISTAKES = [
    ("needed_ops", dict.fromkeys("bde", "abcde"), "does not run c"),
    ("neuron", (1, 1), "Mul"),
    ("pending_counts", {"x": 2, "a": 2, "b": 1, "c": 1, "y": 0}, "edge"),
    ("pop_order", ["y", "b", "a", "c", "x"], "a is popped too early"),
    ("traversal", traversal_with("overwrite"), "add up"),
    ("traversal", traversal_with("early"), "before its consumer b"),
    ("traversal", traversal_with("all consumers"), "stops early"),
    ("traversal", recursive_traversal, "recursion"),
    ("traversal", walks_every_path, "once per path"),
    ("traversal", lambda y, x, rule: tf.gradients(y, x)[0], "built-in"),
    ("softplus", tf.nn.softplus, "built-in"),
    (
        "softplus",
        softplus_with(stable, lambda g, x: g * tf.sigmoid(x) * tf.cast(x < 99, x.dtype)),
        "slope is 0",
    ),
    ("repair_nan", lambda x: tf.math.log(tf.maximum(x, 1.0)), "keep the values"),
    ("one_multiplication", lambda x, a, b: x * 100.0, "another function"),
    (
        "unbroadcast",
        lambda g, shape: g.sum(tuple(range(g.ndim - sum(n > 1 for n in shape)))),
        "size 1",
    ),
    ("fold_back", lambda g, width: g[width:-width], "mirrored"),
    ("first_layer", lambda x, h, w, g: (x @ (g @ w.T), 0), "transposed"),
    ("first_layer", lambda x, h, w, g: (x.T @ g @ w.T, (g @ w.T).sum(0)), "Relu"),
    ("softplus", softplus_with(lambda x: np.log1p(np.exp(x)), lambda g, x: g), "overflows"),
    ("softplus", softplus_with(stable, lambda g, x: tf.sigmoid(x)), "multiplies the slope by g"),
    ("softplus", softplus_with(stable, lambda g, x: g * tf.exp(x) / (1 + tf.exp(x))), "finite"),
    ("softplus", softplus_with(stable, lambda g, x: g * tf.sigmoid(x).numpy()), "tf ops"),
    ("repair_none", lambda x: tf.constant(np.linalg.norm(x)), "NumPy"),
    ("repair_nan", lambda x: tf.where(x > 0, tf.math.log(x), 0.0), "Masking the output"),
    ("repair_zero", lambda x: tf.math.log(tf.sigmoid(x)), "exactly 1"),
    ("ordering", read_outside_the_block, "inside a block"),
    ("absolute", lambda x: merge([-x, switch(x, x > 0)[1]])[0], "still runs"),
    ("countdown", countdown_past_its_switch, "bypasses the Switch"),
    ("four_trips", {"pops": [5, 10, 20, 40], "dx": 16, "dw": 160}, "order of the pushes"),
    ("trace_counts", [1, 1, 2, 2, 2], "frozen"),
    ("same_in_both_modes", counts_in_python, "only while tracing"),
    ("resume", lambda w, optimizer: tf.train.Checkpoint(w=w), "memory"),
    ("one_multiplication", lambda x, a, b: x * a / b * tf.sqrt(a), "from the left"),
]


@pytest.mark.parametrize(("name", "answer", "hint"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_usual_mistake_gets_its_hint(name, answer, hint):
    verdict = check(name, answer)
    assert not verdict and hint in verdict.text


def test_every_exercise_has_a_mistake_above():
    files = ("control_flow", "graphs", "repairs", "rules", "running", "traversal")
    modules = tuple(f".exercises.{file}" for file in files)
    first = {name for name, checker in EXERCISES.items() if checker.__module__.endswith(modules)}
    assert {name for name, _, _ in MISTAKES} == first


def test_copying_the_course_never_overwrites_a_students_work(tmp_path):
    assert main(["tutorials", str(tmp_path)]) == 0
    edited, lost = tmp_path / NOTEBOOKS[0].name, tmp_path / NOTEBOOKS[1].name
    edited.write_text("my work")
    lost.unlink()
    assert main(["tutorials", str(tmp_path)]) == 0
    assert edited.read_text() == "my work" and lost.read_bytes() == NOTEBOOKS[1].read_bytes()
    assert len(list(tmp_path.glob("*.ipynb"))) == len(NOTEBOOKS)


def test_the_course_can_be_copied_without_its_solutions(tmp_path):
    assert main(["tutorials", str(tmp_path), "--no-solutions"]) == 0
    assert not list(tmp_path.rglob("solutions"))
    copies = [*tmp_path.rglob("*.ipynb"), *tmp_path.rglob("*.md")]
    assert not any("(solutions" in path.read_text(encoding="utf-8") for path in copies)
    for path in NOTEBOOKS:
        original, copy = nbformat.read(path, 4), nbformat.read(tmp_path / path.name, 4)
        assert [cell for cell in copy.cells if cell.cell_type == "code"] == [
            cell for cell in original.cells if cell.cell_type == "code"
        ]


def test_for_nbgrader_each_notebook_is_an_assignment(tmp_path):
    assert main(["tutorials", str(tmp_path), "--nbgrader"]) == 0
    assert all((tmp_path / "source" / path.stem / path.name).exists() for path in NOTEBOOKS)
    assert (tmp_path / "nbgrader_config.py").exists()


def test_under_nbgrader_a_wrong_answer_raises(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert check("neuron", (2, 1))
    with pytest.raises(Wrong, match="Mul"):
        check("neuron", (1, 1))


def test_a_students_traversal_can_differentiate_its_own_result():
    gradient = traversal_with(None)
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant(0.7)
        second = gradient(gradient(tf.sin(x) * x, x, chain_rule), x, chain_rule)
        assert session.run(second) == pytest.approx(2 * np.cos(0.7) - 0.7 * np.sin(0.7))


def test_a_students_traversal_passes_through_cross_entropy():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant([[1.0, 3.0]])
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits([1], x * x)
        mine, its = session.run(
            [traversal_with(None)(loss, x, chain_rule), tf.gradients(loss, x)[0]]
        )
        np.testing.assert_allclose(mine, its, rtol=1e-5)


def test_a_checker_shows_the_students_line_in_a_folder_named_after_minitf(tmp_path):
    (path := tmp_path / "minitf-course" / "mine.py").parent.mkdir()
    path.write_text("def answer(g, shape):\n    return 1 / 0\n")
    verdict = check("unbroadcast", runpy.run_path(str(path))["answer"])
    assert "in answer: return 1 / 0" in verdict.text
