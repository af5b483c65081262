"""Solutions for lesson 12."""

from minitf.tutorial import check

# The gradient is 1, 2, 4 and 8 when it meets the pops, so ∂w = 40 + 40 + 40 + 40.
print(check("four_trips", {"pops": [40, 20, 10, 5], "dx": 16, "dw": 160}))
