"""Ops that only the graphs of TensorFlow 1 hold."""
