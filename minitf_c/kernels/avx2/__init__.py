"""The kernels as compiled for AVX2 with fused multiply-add."""
