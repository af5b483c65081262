"""The parts of differentiation that only loops and branches need."""
