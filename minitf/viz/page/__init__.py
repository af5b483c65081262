"""The explorer: one HTML file in which a recorded program can be opened, searched and stepped.

Python writes down what was recorded (`content`), and the modules in `script/` draw it.
"""
