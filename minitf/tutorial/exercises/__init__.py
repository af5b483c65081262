"""The checkers of the lessons. Importing a module registers its exercises."""

from minitf.tutorial.exercises import control_flow, graphs, repairs, rules, running, traversal

MODULES = (control_flow, graphs, repairs, rules, running, traversal)
