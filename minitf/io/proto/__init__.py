"""TensorFlow's protobuf messages, and reading and writing them."""
