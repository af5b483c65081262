"""The checkers of the lessons. Importing a module registers its exercises."""

from minitf.tutorial.exercises import (
    control_flow,
    graphs,
    large_models,
    layers,
    repairs,
    rules,
    running,
    transforms,
    traversal,
)

MODULES = (
    control_flow,
    graphs,
    large_models,
    layers,
    repairs,
    rules,
    running,
    transforms,
    traversal,
)
