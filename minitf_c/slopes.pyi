from collections.abc import Callable
from typing import Any

def gradient_rule(
    slope: Callable[..., Any], index: int, unbroadcast: Callable[..., Any]
) -> Callable[..., Any]: ...
