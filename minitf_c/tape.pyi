from typing import Any

from minitf_c.node import Node
from minitf_c.recorder import Recorder
from minitf_c.traversal import Traversal

class Tape(Recorder):
    producers: dict[int, Node]
    variables: dict[int, Any]
    reads: dict[int, Any]
    watches_variables: bool
    def watch(self, tensor: Any) -> None: ...

class TapeTraversal(Traversal):
    consumes: bool
    def __init__(self, tape: Tape, add: Any, zeros: Any, no_gradient: Any) -> None: ...
