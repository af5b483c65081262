"""The colours. Each is repeated by a shape, a line weight or a word, so greyscale loses nothing."""

BLUE, PALE_BLUE = "#005A8F", "#EAF4FB"  # forward
ORANGE, PALE_ORANGE = "#A84300", "#FBD9B5"  # backward
GREEN, PALE_GREEN = "#00684B", "#E3F4EE"  # saved for backward
GREY, PALE_GREY = "#666666", "#EEEEEE"  # dead, done, or only an order
PURPLE, GOLD = "#5B45A8", "#8A6A00"  # negative and positive numbers
RED = "#C0392B"  # the depth of a figure that colour= asks for
TEAL, PALE_TEAL = "#006B73", "#D5F0F0"  # tangents
