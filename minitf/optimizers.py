"""`tf.optimizers` is `tf.keras.optimizers`."""

import sys

from minitf.keras import optimizers

sys.modules[__name__] = optimizers
