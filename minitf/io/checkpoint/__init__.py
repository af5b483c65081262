"""Checkpoint files in TensorFlow's format."""
