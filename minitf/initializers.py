"""`tf.initializers` is `tf.keras.initializers`."""

import sys

from minitf.keras import initializers

sys.modules[__name__] = initializers
