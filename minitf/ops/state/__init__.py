"""Variables, and the ops that put effects in order."""
