"""`tf.math`: arithmetic, functions and reductions."""

from minitf.ops import abs
from minitf.ops import add
from minitf.ops import add_n
from minitf.ops import argmax
from minitf.ops import argmin
from minitf.ops import cos
from minitf.ops import divide
from minitf.ops import equal
from minitf.ops import exp
from minitf.ops import floor
from minitf.ops import greater
from minitf.ops import greater_equal
from minitf.ops import less
from minitf.ops import less_equal
from minitf.ops import logical_and
from minitf.ops import logical_not
from minitf.ops import logical_or
from minitf.ops import maximum
from minitf.ops import minimum
from minitf.ops import multiply
from minitf.ops import negative
from minitf.ops import not_equal
from minitf.ops import pow
from minitf.ops import reduce_all
from minitf.ops import reduce_any
from minitf.ops import reduce_max
from minitf.ops import reduce_mean
from minitf.ops import reduce_min
from minitf.ops import reduce_sum
from minitf.ops import sigmoid
from minitf.ops import sign
from minitf.ops import sin
from minitf.ops import sqrt
from minitf.ops import square
from minitf.ops import subtract
from minitf.ops import tanh
from minitf.ops import divide as truediv
from minitf.ops import divide_no_nan
from minitf.ops import floordiv
from minitf.ops import floormod
from minitf.ops import floormod as mod
from minitf.ops import log
from minitf.ops import log_softmax
from minitf.ops import logical_xor
from minitf.ops import multiply_no_nan
from minitf.ops import reciprocal
from minitf.ops import rsqrt
from minitf.ops import softmax
from minitf.ops import squared_difference
from minitf.ops import unsorted_segment_sum

__all__ = ['abs', 'add', 'add_n', 'argmax', 'argmin', 'cos', 'divide', 'divide_no_nan', 'equal', 'exp', 'floor', 'floordiv', 'floormod', 'greater', 'greater_equal', 'less', 'less_equal', 'log', 'log_softmax', 'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'maximum', 'minimum', 'mod', 'multiply', 'multiply_no_nan', 'negative', 'not_equal', 'pow', 'reciprocal', 'reduce_all', 'reduce_any', 'reduce_max', 'reduce_mean', 'reduce_min', 'reduce_sum', 'rsqrt', 'sigmoid', 'sign', 'sin', 'softmax', 'sqrt', 'square', 'squared_difference', 'subtract', 'tanh', 'truediv', 'unsorted_segment_sum']
