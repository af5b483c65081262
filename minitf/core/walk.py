"""The one way through a graph: from some nodes to all that they need.

It keeps a stack of its own, since a graph can be far deeper than Python may recurse.

>>> walk("y", {"y": "ab", "a": "x", "b": "x", "x": ""}.get)
['x', 'a', 'b', 'y']
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Hashable)


def walk(
    starts: Iterable[Item],
    needs: Callable[[Item], Any],
    on_cycle: Callable[[Item], object] = lambda item: None,
) -> list[Item]:
    """`starts` and all that they need, once each, and each after what it needs.

    Apart from that they keep their order. `on_cycle` is given an item that needs itself.
    """
    done: dict[Item, None] = {}
    opened: set[Item] = set()
    stack = list(starts)[::-1]
    while stack:
        if stack[-1] in opened:
            done[stack.pop()] = None
            continue
        opened.add(stack[-1])
        for other in list(needs(stack[-1]))[::-1]:
            if other not in opened:
                stack.append(other)
            elif other not in done:
                on_cycle(other)
    return list(done)
