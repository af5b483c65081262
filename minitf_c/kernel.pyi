class Kernel: ...

KERNELS: dict[str, Kernel]
WIDEST_INSTRUCTION_SET: int
