import math

import pytest

from minitf.cli import main


def explain(capsys, *words):
    status = main(["explain", *words])
    printed = capsys.readouterr()
    return status, printed.out + printed.err


def test_it_prints_values_steps_and_the_gradient(capsys):
    status, text = explain(capsys, "x*x*0.1", "x=7")
    assert status == 0
    assert "a = x · x = 49" in text and "AddN sums ∂x = 0.7 + 0.7 = 1.4" in text
    assert text.endswith("dy/dx = 1.4\n")


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["2*x^3", "x", "=", "2"], "dy/dx = 24"),
        (["-x^2", "x = −3"], "dy/dx = 6"),
        (["3 × x² − x ÷ 2", "x=1"], "dy/dx = 5.5"),
        (["sum(x^2)", "x=[1,", "2]"], "dy/dx = [2, 4]"),
        (["x*x", "x=[1,2]"], "d(sum y)/dx = [2, 4]"),
        (["f(x) = sin(x)", "x=pi/3"], "df/dx = 0.5"),
        (["x*y", "x=2,", "y=3"], "df/dy = 2"),
        (["e^x", "x=1"], f"dy/dx = {math.e:.10g}"),
        (["x", "x=1"], "dy/dx = 1"),
        (["sqrt(x)", "x=0"], "Inf starts in the gradient of Sqrt:"),
        (["stop_gradient(x)", "x=0"], "cut at StopGradient."),
    ],
)
def test_it_takes_what_people_type(capsys, words, answer):
    status, text = explain(capsys, *words)
    assert status == 0 and answer in text


@pytest.mark.parametrize(
    ("expression", "problem", "place"),
    [
        ("x^2 × y", "y has no value: add y=...", 6),
        ("x + * 2", "cannot be read", 4),
        ("x +", "ends too early", 3),
        ("1 + 2x", "multiply with *", 5),
        ("2*(x+1", "never closed", 2),
        ("1+sine(x)", "did you mean sin?", 2),
        ("max(x)", "takes 2 arguments", 0),
        ("1 + x.real", "only numbers", 4),
        ("x * 'a'", "only numbers", 4),
        ("x + [1,2] * [1,2,3]", "Mul", 4),
    ],
)
def test_a_mistake_is_pointed_at(capsys, expression, problem, place):
    status, text = explain(capsys, expression, "x=1")
    assert status == 2 and problem in text
    assert text.splitlines()[-2:] == [f"  {expression}", "  " + " " * place + "^"]


@pytest.mark.parametrize(
    "values", [["x="], ["x=a"], ["x=1,5"], ["7"], ["x=1", "x=2"], ["x=1", "z=2"]]
)
def test_a_bad_value_has_status_2(capsys, values):
    assert explain(capsys, "x*x", *values)[0] == 2


def test_it_runs_no_python(capsys, tmp_path):
    code = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert explain(capsys, code, "x=1")[0] == explain(capsys, "x", f"x={code}")[0] == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "words"), [("a.svg", "saved for backward"), ("a.html", "Step 3 of 3")]
)
def test_it_saves_the_picture_or_the_steps(capsys, tmp_path, name, words):
    assert explain(capsys, "x*x*0.1", "-o", str(tmp_path / name), "x=7")[0] == 0
    assert words in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["a.bmp", "missing/a.dot"])
def test_a_file_that_cannot_be_written_has_status_2(capsys, tmp_path, name):
    assert explain(capsys, "x*x", "x=7", "-o", str(tmp_path / name))[0] == 2


def test_a_result_with_too_many_axes_is_a_plain_mistake(capsys):
    status, text = explain(capsys, "[" * 13 + "x" + "]" * 13, "x=1")
    assert status == 2 and "the limit is 12" in text


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["x²³", "x=2"], f"dy/dx = {23 * 2**22}"),
        (["x⁻¹ + x⁴", "x=2"], "dy/dx = 31.75"),
        (["\u00b5*x", "\u00b5=2", "x=3"], "dy/dx = 2"),
        (["\u03bc*x", "\u00b5=2", "x=3"], "dy/dx = 2"),
        (["lambda*x", "lambda=2", "x=3"], "dy/dlambda = 3\ndy/dx = 2"),
        (["lambda²*lambda_", "lambda=2", "lambda_=3"], "dy/dlambda_ = 4"),
        (["w₁*𝑥", "w₁=2", "x=3"], "dy/dx = 2"),
        (["\ufeff（x＋１）\u00a0*\u200b x", "x＝２"], "dy/dx = 5"),
        (["max(0,5*x)", "x=1"], "dy/dx = 5"),
        (["sum(x*x)", "x=(1,2)"], "dy/dx = [2, 4]"),
        (["sum(x*x)", "x=1,2,3"], "dy/dx = [2, 4, 6]"),
        (["sum(x*x)", "x=[100,200]"], "dy/dx = [200, 400]"),
    ],
)
def test_it_reads_powers_and_names_in_any_spelling(capsys, words, answer):
    status, text = explain(capsys, *words)
    assert status == 0 and text.endswith(answer + "\n")


@pytest.mark.parametrize(
    "words",
    [
        ["x*x*0,1", "x=7"],
        ["x*1,000", "x=7"],
        ["x*(1+0,5)", "x=7"],
        ["x*1,05", "x=7"],
        *(["x*x", f"x={n}"] for n in ("1,000.5", "1.000,5", "1,234,567", "0,5*pi", "[1,000]")),
    ],
)
def test_a_comma_that_may_be_part_of_a_number_is_named(capsys, words):
    status, text = explain(capsys, *words)
    assert status == 2 and "comma" in text


@pytest.mark.parametrize("expression", ["x²^3", "x²3", "10₂*x", "1½*x"])
def test_digits_that_could_run_together_are_refused(capsys, expression):
    assert explain(capsys, expression, "x=2")[0] == 2
