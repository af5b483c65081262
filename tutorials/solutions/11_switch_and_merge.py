"""Solutions for lesson 11."""

from minitf.control_flow import close_loop, merge, switch
from minitf.raw_ops import Enter, Exit, LoopCond, NextIteration
from minitf.tutorial import check


def absolute(x):
    if_false, if_true = switch(x, x > 0)
    return merge([-if_false, if_true])[0]


def countdown(start):
    first = Enter(data=start, frame_name="down", is_constant=False)
    three = Enter(data=3, frame_name="down", is_constant=True)
    value, _ = merge([first, first])
    done, going = switch(value, LoopCond(input=value >= three))
    close_loop(value.op, NextIteration(data=going - three))
    return Exit(data=done)


print(check("absolute", absolute))
print(check("countdown", countdown))
