"""The kernels as compiled for AVX-512."""
