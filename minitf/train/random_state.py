"""How far each seeded random stream has got, so that a resumed run drops out the same units.

A stream's name includes its seeds. So a position is only restored into a program with the same
seeds, and a program without seeds stays random.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from minitf.core import Operation
from minitf.ops.random import streams
from minitf.runtime.plan.resources import Resources, stream_name


def _seeded(ops: Iterable[Operation]) -> list[Operation]:
    return [op for op in ops if op.op_def.is_random and (op.attrs["seed"] or op.attrs["seed2"])]


def _of_functions() -> list[Resources]:
    """Those that have drawn since the seed was last set. The others will start again."""
    return [found for found, at in Resources.of_functions.items() if at == streams.seed_resets()]


def stream_positions(session: Any) -> dict[str, int]:
    """The positions of the streams of `session`, or if that is None, those of eager mode."""
    positions: dict[str, int] = {}
    if session is None:
        seed, own_seeds = streams.eager_seeds()
        for own in own_seeds:
            if seed is not None or own is not None:
                positions[f"{seed} {own}"] = streams.stream_position(streams.eager_stream(own))
    for resources in _of_functions() if session is None else [session.resources]:
        for op in _seeded(list(resources.handles)):
            position = streams.stream_position(resources.handles[op])
            positions[stream_name(op)] = max(position, positions.get(stream_name(op), 0))
    return positions


def resume_streams(positions: Mapping[str, int], session: Any) -> None:
    """The reverse of `stream_positions`."""
    if session is not None:
        _resume_ops(positions, session.resources, session.graph.get_operations())
        return
    seed, _ = streams.eager_seeds()
    for name, position in positions.items():
        saved_seed, _, own = name.partition(" ")
        if saved_seed == str(seed) and (own == "None" or own.removeprefix("-").isdecimal()):
            streams.move_stream(streams.eager_stream(None if own == "None" else int(own)), position)
    for resources in _of_functions():
        _resume_ops(positions, resources, list(resources.handles))
    # Functions that have not been traced yet look here when they first draw.
    Resources.resumed = {(streams.seed_resets(), name): at for name, at in positions.items()}


def _resume_ops(
    positions: Mapping[str, int], resources: Resources, ops: Iterable[Operation]
) -> None:
    for op in _seeded(ops):
        if stream_name(op) in positions:
            streams.move_stream(resources.handle(op), positions[stream_name(op)])
