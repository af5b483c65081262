"""Solutions for lesson 3."""

from minitf.tutorial import check

print(check("pending_counts", {"x": 3, "a": 3, "b": 1, "c": 1, "y": 0}))
print(check("pop_order", ["y", "c", "b", "a", "x"]))
