"""`tf.losses` is `tf.keras.losses`."""

import sys

from minitf.keras import losses

sys.modules[__name__] = losses
