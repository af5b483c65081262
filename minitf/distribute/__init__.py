"""`tf.distribute`: train on several processes, each with a part of every batch.

The gradient of a sum over machines is a sum over machines. So each process has its own copy of the
variables, and before each step they add up their gradients.

    world.py        the processes of a job, on MPI
    all_reduce.py   the sum over processes, as an op
    replicas.py     variables that start equal, and batches that are dealt out
    strategy.py     TensorFlow's names for all that
"""

from minitf.core import lazy_namespace

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
