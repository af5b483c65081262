"""What really happened: the ops, their values in a run, and the steps of the traversal."""
