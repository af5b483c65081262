"""The ops that share a box."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Group:
    """The ops of one box. It is folded if it has a `title`. `key` is the focus that opens it.

    A fold that joins several scopes has their titles in `members`.
    """

    ops: list[Any]
    title: str = ""
    key: str | None = None
    id: str = ""
    members: list[str] = field(default_factory=list)
    is_statement: bool = False  # It is one line of the user's, and is written as one formula.

    @property
    def is_scope(self) -> bool:
        """Whether it is one of the user's scopes, and no run of numbers."""
        return self.key is not None and not self.key.startswith("#")

    @property
    def names(self) -> list[str]:
        """The scopes that it stands for."""
        return [self.title] if self.is_scope else self.members
