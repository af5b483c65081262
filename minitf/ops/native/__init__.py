"""Turn an op and its shapes into the parameters of a kernel. A first reading can skip this."""
