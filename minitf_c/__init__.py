"""The Cython cores: values, kernels, the eager fast path, the traversal and the executor."""
