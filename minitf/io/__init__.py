"""Files that TensorFlow, TensorBoard and Netron open: graphs, checkpoints and events."""
