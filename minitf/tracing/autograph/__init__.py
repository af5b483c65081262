"""Turn Python's control flow into calls, so that a graph can record it.

A graph's tensor has no value yet, so Python cannot decide `if x > 0:`, and `if` cannot be
overloaded. But a call can decide what to do from the type of its arguments. So `tf.function`
rewrites the source of the function that it traces:

    if x > 0:                   def then_1_():
        y = x                       nonlocal y
    else:                           y = x
        y = -x                  def else_1_():
    return y                        nonlocal y
                                    y = -x
                                ag__.if_stmt(x > 0, then_1_, else_1_, live=['y'])
                                return y

Given a Python value, `if_stmt` calls one of the two functions. Given a graph's tensor, it hands
both to `cond`. `print(to_code(f))` shows the rewritten source of any function.

In reading order: `conversion` (the way in), `source`, `analysis`, `jumps` and `rewrite` change the
source; `operators`, `branches` and `loops` run when the changed source does, with the help of
`state`, `values` and `changes`. `overloads` has the builtins that take tensors.
"""

from minitf.tracing.autograph.conversion import convert, do_not_convert, to_code

__all__ = ["convert", "do_not_convert", "to_code"]
