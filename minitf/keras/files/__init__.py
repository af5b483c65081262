"""Keras's files, and minitf's older ones. `models.py` tells them apart."""
