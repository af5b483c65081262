"""From a graph to instructions. `compiler.py` leads through the other files."""
