"""Solutions for lesson 1."""

from minitf.tutorial import check

ops_that_run = {"b": ["a", "b"], "d": ["d"], "e": ["a", "c", "d", "e"]}
print(check("needed_ops", ops_that_run))
