import sys

import minitf as tf


def test_print_shows_the_ends_of_a_long_axis_among_python_values(capsys):
    tf.print("x =", tf.range(10), summarize=2, output_stream=sys.stdout)
    assert capsys.readouterr().out == "x = [0 1 ... 8 9]\n"
