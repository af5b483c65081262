"""The colours. Each is repeated by a shape, a line weight or a word, so greyscale loses nothing."""

BLUE, PALE_BLUE = "#005A8F", "#EAF4FB"  # forward
ORANGE, PALE_ORANGE = "#A84300", "#FBD9B5"  # backward
GREEN, PALE_GREEN = "#00684B", "#E3F4EE"  # saved for backward
GREY, PALE_GREY = "#666666", "#EEEEEE"  # dead, done, or only an order
