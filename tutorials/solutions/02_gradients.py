"""Solutions for lesson 2."""

from minitf.tutorial import check

# The input of tanh is 0, where its slope is 1. Add passes that on, and Mul doubles it.
print(check("neuron", (2, 1)))
