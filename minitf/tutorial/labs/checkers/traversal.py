"""Lab 2: pending counts, marking, and the queue."""

from __future__ import annotations

from collections import Counter
from typing import Any

from minitf.tutorial.checking import Wrong, exercise
from minitf.tutorial.labs.checkers.mazes import Maze, mazes, try_gradients, try_sums
from minitf.tutorial.labs.checkers.trying import own


def _edges_from(maze: Maze, numbers: Any) -> list[int]:
    return [j for i in numbers for j in maze.inputs[i]]


@exercise
def lab2_counts(answer: Any) -> None:
    """`answer(y)` gives, for each tensor behind `y`, how many partials it will get."""
    for maze in mazes():
        got, edges = own(answer, maze.y), Counter(_edges_from(maze, maze.behind_y()))
        if not isinstance(got, dict):
            raise Wrong("Return a dict, from each tensor to its count.")
        for i, z in enumerate(maze.tensors):
            if (count := got.get(z, 0)) != edges[i]:
                hint = "Each use as an input counts, also two uses by one op."
                if count > edges[i]:
                    hint = "Do you go into a tensor more than once, or count y itself?"
                raise Wrong(f"{maze.case} a count is {count} and should be {edges[i]}. {hint}")


@exercise
def lab2_mark(answer: Any) -> None:
    """`answer(y, xs)` gives the set of tensors on a path from one of `xs` to `y`."""
    for maze in mazes():
        got, want = set(own(answer, maze.y, maze.xs)), {maze.tensors[i] for i in maze.between()}
        if got - want:
            raise Wrong(
                f"{maze.case} too much is marked. A tensor needs both an x behind and y ahead."
            )
        if want - got:
            raise Wrong(f"{maze.case} too little is marked. The ends of a path belong to it.")


@exercise
def lab2_queue(answer: Any) -> None:
    """`answer(y, marked)` has `pending`, `grads` and `queue`, and each `step()` pops one tensor."""
    for maze in mazes():
        if maze.between():
            walk = _walk(answer, maze)
            wanted = [x for x in maze.xs if x in walk.marked]
            if any(x not in walk.grads for x in wanted):
                raise Wrong(f"{maze.case} `grads` has nothing for an x at the end.")
            try_gradients(maze, [walk.grads[x] if x in wanted else 0 * x.value for x in maze.xs])
            _only_needed_rules(maze)


def _walk(answer: Any, maze: Maze) -> Any:
    numbers = {maze.tensors[i]: i for i in maze.between()}
    walk = own(answer, maze.y, set(numbers))
    if list(own(lambda: walk.queue)) != [maze.y]:
        raise Wrong(f"{maze.case} the queue must start with y alone.")
    awaited, done = Counter(_edges_from(maze, numbers.values())), set()
    while walk.queue:
        if any(z not in numbers for z in walk.queue):
            raise Wrong(f"{maze.case} a tensor that is not marked is in the queue.")
        if any(awaited[numbers[z]] for z in walk.queue):
            raise Wrong(f"{maze.case} a tensor is queued while a partial is still to come for it.")
        before = list(walk.queue)
        z = own(walk.step)
        if z not in before or z in done or z in walk.queue:
            raise Wrong(f"{maze.case} a step must pop one tensor and return it, each only once.")
        if [z, *walk.queue][: len(before)] != before:
            raise Wrong(f"{maze.case} the order is off. Take from the front, and add at the back.")
        done.add(z)
        awaited.subtract(maze.inputs[numbers[z]])
        if any(walk.pending.get(x, 0) != awaited[numbers[x]] for x in z.inputs if x in numbers):
            raise Wrong(
                f"{maze.case} a count is wrong after a step. Each partial lowers it by one."
            )
    if len(done) < len(numbers):
        raise Wrong(f"{maze.case} the queue runs empty too soon. A count of 0 means ready.")
    return walk


def _only_needed_rules(maze: Maze) -> None:
    marked = set(maze.between())
    if any(marked.isdisjoint(maze.inputs[i]) for i in maze.calls):
        raise Wrong(f"{maze.case} a rule is called although none of its op's inputs is marked.")


@exercise
def lab2_gradients(answer: Any) -> None:
    """`answer(y, xs)` gives the gradients, and calls no rule in vain."""
    for maze in mazes():
        try_gradients(maze, own(answer, maze.y, maze.xs))
        _only_needed_rules(maze)
    try_sums(lambda tensors, xs: own(answer, tensors[-1], xs))
