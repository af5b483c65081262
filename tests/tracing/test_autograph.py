"""Converted functions give what the same Python gives when it runs eagerly."""

import importlib.util
import itertools
import linecache
import sys
import traceback

import numpy as np
import pytest

import minitf as tf
from minitf.tracing.autograph import convert, do_not_convert, to_code


def branches(x):
    if x > 2 or x < -2:
        temporary = x * 2
        y = temporary + 1
    elif 0 <= x < 2 and not x == 1:  # noqa: SIM201
        y = x - 7
    else:
        y = x if x > 0 else 3 * x
    return y


def nested_returns(x):
    if x > 0:
        if x > 2:
            return x, {"a": x * 2}
        y = x + 10
    else:
        y = x - 10
    return y, {"a": y}


def return_in_second_branch(x):
    if x > 0:
        x = x * 2
    elif x < -2:
        return x * 100
    return x + 1


def break_continue_else(x):
    total = 0
    for i in tf.range(6):
        if i == 1:
            continue
        if i > x + 2:
            break
        total += i
    else:
        total = -total
    return total


def return_from_nested_loops(x):
    for i in range(x):
        for j in tf.range(i):
            if i * j == 2:
                return 10 * i + j
    return x


def endless_loop(x):
    while True:
        x = x + 3
        if x > 7:
            return x


def python_loop_with_tensor_break(x):
    for step in [1, 2, 3]:
        x += step
        if x > 3:
            break
    return x


def first_assigned_in_loop(x):
    for i in tf.range(3):
        last = tf.range(i + 1) * x
    return last


def short_circuit(x):
    values, i = tf.constant([1, 2, 3]), 0
    while i < tf.size(values) and values[i] < x:
        i += 1
    return i


def enumerate_and_zip(x):
    total = 0
    for i, (a, b) in enumerate(zip(tf.range(4), tf.range(3) * x), 1):
        parts = []
        parts.append(a * b)
        total += i * parts[0]
    return total


class Counter:
    def __init__(self):
        self.__total, self.sums = 0, {"a": 0}

    def __call__(self, x):
        for i in tf.range(3):
            if i < x:
                self.__total += i + 1
                self.sums["a"] += x
        return self.__total, self.sums["a"]


class DoubleCounter(Counter):
    def __call__(self, x):
        return super().__call__(2 * x) if x > 0 else (x, x)


def attributes(x):
    return Counter()(x)


def closures(x):
    y = x

    def bump():
        nonlocal y
        if y > 0:
            y += 5

    def read():
        return y

    bump()
    if x < 0:
        y = y * 2
    return read()


def jumps_through_try(x):
    try:
        if x > 1:
            return x
    except KeyError:
        x = x + 100
    else:
        x = x + 10
    return -x


def temporary_of_the_other_branch(x):
    y = x + 1
    if x > 0:
        y = x * 3
        return y
    return y


def counts_down(x):
    digits = 0
    for i in range(x, -1, -2):
        digits = 10 * digits + i
    while (half := x // 2) > 0:
        digits, x = digits + half, half
    return digits


PROGRAMS = [
    temporary_of_the_other_branch,
    counts_down,
    branches,
    nested_returns,
    return_in_second_branch,
    break_continue_else,
    return_from_nested_loops,
    endless_loop,
    python_loop_with_tensor_break,
    first_assigned_in_loop,
    short_circuit,
    enumerate_and_zip,
    attributes,
    closures,
    jumps_through_try,
]


def numbers(result):
    return tf.nest.map_structure(lambda leaf: np.asarray(leaf).tolist(), result)


@pytest.mark.parametrize("program", PROGRAMS)
def test_traced_control_flow_equals_eager_control_flow(program):
    traced = tf.function(program)
    for x in range(-3, 6):
        assert numbers(traced(tf.constant(x))) == numbers(program(tf.constant(x))), x


@pytest.mark.parametrize("program", PROGRAMS)
def test_python_values_keep_their_meaning(program):
    assert convert(program) is not program
    for x in range(-3, 6):
        assert numbers(convert(program)(x)) == numbers(program(x)), x


def one_sided(x):
    if x > 0:
        y = x
    return y


def returns_on_one_path(x):
    if x > 0:
        return x


def appends(x):
    rows = []
    for i in tf.range(x):
        rows.append(i)
    return rows


def grows(x):
    rows = tf.ones([1])
    for _ in tf.range(x):
        rows = tf.concat([rows, rows], 0)
    return rows


def changes_dtype(x):
    total = 0
    for _ in tf.range(x):
        total = tf.cast(total, tf.float32)
    return total


def changes_state_in_a_call(x):
    return DoubleCounter()(x)


def never_ends(x):
    for i in itertools.count():
        if x < i:
            break


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (one_sided, r"'y' is used later.*\n.*test_autograph.py:\d+: if x > 0:"),
        (returns_on_one_path, "End every path with a `return`"),
        (appends, r"(?s)'rows\[0\]'.*for i in tf.range.*TensorArray"),
        (grows, r"'rows' has shape \(1,\) before the loop and \(2,\)"),
        (changes_dtype, "'total' is int32 before the loop and float32"),
        (changes_state_in_a_call, r"'self\..*' is changed in place"),
        (never_ends, "Python iterator"),
    ],
)
def test_what_cannot_be_converted_is_refused(program, message, monkeypatch):
    monkeypatch.setattr("minitf.tracing.autograph.operators._MOST_GUARDED_TURNS", 5)
    with pytest.raises((ValueError, TypeError), match=message):
        tf.function(program)(tf.constant(2))


def test_assert_on_a_tensor_is_checked_when_the_graph_runs():
    @tf.function
    def positive(x):
        assert x > 0, "must be positive"
        return x

    assert positive(tf.constant(1)).numpy() == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be positive"):
        positive(tf.constant(-1))


def test_a_variable_of_a_loop_that_never_ran_is_not_read_as_zero():
    @tf.function
    def last(n):
        for i in tf.range(n):
            y = i
        return y

    with pytest.raises(tf.errors.InvalidArgumentError, match="has no value"):
        last(tf.constant(0))


def test_effects_happen_once_per_turn_in_a_loop_that_returns():
    turns = tf.Variable(0)

    @tf.function
    def search(n):
        for i in tf.range(10):
            turns.assign_add(1)
            if i == n:
                return i
        return -1

    assert (search(tf.constant(3)).numpy(), turns.numpy()) == (3, 4)


def test_lambdas_on_one_line_are_told_apart():
    up, down = (lambda x: x + 1 if x > 0 else x), (lambda x: x - 1 if x > 0 else x)
    assert [tf.function(f)(tf.constant(5)).numpy() for f in (up, down)] == [6, 4]


def test_super_and_defaults_survive():
    def call(x, *, counter=DoubleCounter):
        return counter()(x)

    assert numbers(convert(call)(1)) == (3, 4)


def test_a_notebook_cell_is_converted(monkeypatch):
    cell, namespace = "def size(x):\n    if x < 0:\n        x = -x\n    return x\n", {}
    monkeypatch.setitem(linecache.cache, "<cell-1>", (0, None, cell.splitlines(True), "<cell-1>"))
    exec(compile(cell, "<cell-1>", "exec"), namespace)
    assert tf.function(namespace["size"])(tf.constant(-2)).numpy() == 2


def test_a_file_edited_after_import_is_not_converted(tmp_path):
    path = tmp_path / "lesson.py"
    path.write_text("def f(x):\n    return x + 1\n")
    spec = importlib.util.spec_from_file_location("lesson", path)
    lesson = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(lesson)
    path.write_text("def f(x):\n    return x - 1\n")
    assert convert(lesson.f)(1) == 2


def test_frames_and_tracebacks_show_the_users_lines():
    def where(fail):
        for _ in range(1):
            if fail:
                raise KeyError("here")
            return sys._getframe().f_code.co_filename, sys._getframe().f_lineno

    assert convert(where)(False) == where(False)
    with pytest.raises(KeyError) as caught:
        convert(where)(True)
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise KeyError("here")'


def test_libraries_generators_and_marked_functions_are_left_alone():
    def generator():
        yield 1

    for function in (np.stack, traceback.extract_tb, len, generator, do_not_convert(branches)):
        assert convert(function) is function


def test_to_code_shows_the_branches_as_functions():
    code = to_code(one_sided)
    assert "ag__.if_stmt(x > 0, then_1_, else_1_, live=['y'])" in code
    assert "nonlocal y" in code
