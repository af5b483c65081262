"""Resizing, cropping, flipping and colours."""
