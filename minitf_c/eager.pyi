from typing import Any

from minitf_c.routine import Routine

def compute(routine: Routine, inputs: tuple[Any, ...]) -> tuple[Any, ...]: ...
