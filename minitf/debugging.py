"""`tf.debugging`: checks that stop a program where it goes wrong."""

from minitf.control_flow import Assert
from minitf.control_flow.assertions import (
    assert_all_finite,
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
    assert_rank,
    assert_shapes,
    assert_type,
)
from minitf.ops import check_numerics

__all__ = [name for name in dir() if not name.startswith("_")]
