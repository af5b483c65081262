"""`tf.function`: turn Python into a graph by running it once. Start with `function.py`."""
