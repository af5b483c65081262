"""The kernels as compiled for any CPU: SSE2 on x86-64, NEON on Arm."""
