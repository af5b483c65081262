"""The ops, a file for each family. Each op stands with its shape rule, reference and gradient.

Gradient rules are written with the same functions that users call, so families need one another.
They say `ops.reduce_sum(...)`, which is looked up when the rule runs.
"""

# ruff: noqa: F403
from minitf.ops import operators as operators
from minitf.ops.activations import *
from minitf.ops.arithmetic import *
from minitf.ops.choices import *
from minitf.ops.clipping import *
from minitf.ops.contraction import *
from minitf.ops.convolutions import *
from minitf.ops.creation import *
from minitf.ops.cross_entropy import *
from minitf.ops.cumulative import *
from minitf.ops.functions import *
from minitf.ops.gathering import *
from minitf.ops.joins import *
from minitf.ops.losses import *
from minitf.ops.masking import *
from minitf.ops.matmul import *
from minitf.ops.matrices import *
from minitf.ops.numerics import *
from minitf.ops.ordering import *
from minitf.ops.padding import *
from minitf.ops.pooling import *
from minitf.ops.random import *
from minitf.ops.rectifiers import *
from minitf.ops.reductions import *
from minitf.ops.repeating import *
from minitf.ops.resizing import *
from minitf.ops.sampling import *
from minitf.ops.scattering import *
from minitf.ops.segments import *
from minitf.ops.shapes import *
from minitf.ops.sharing import *
from minitf.ops.slicing import *
from minitf.ops.solving import *
from minitf.ops.sorting import *
from minitf.ops.spectra import *
from minitf.ops.statistics import *
from minitf.ops.transposing import *
from minitf.ops.trigonometry import *
from minitf.ops.variable_functions import *
from minitf.ops.variables import *
