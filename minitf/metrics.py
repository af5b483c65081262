"""`tf.metrics` is `tf.keras.metrics`."""

import sys

from minitf.keras import metrics

sys.modules[__name__] = metrics
