"""`tf.test`: check gradients against finite differences."""

from minitf.autodiff.checker import check_gradients, compute_gradient

__all__ = ["check_gradients", "compute_gradient"]
