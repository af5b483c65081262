"""Place rows from top to bottom, in one or two columns. Graphviz then only paints them.

An arrow to the next row is straight. One that passes rows is an arc on the outer side, and one to
the other column runs through the gap between the two.
"""

from minitf.viz.model.scene import Arrow, Box, Frame, Scene, cut_to, width_of
from minitf.viz.pictures import tiles
from minitf.viz.pictures.dot import header_height
from minitf.viz.pictures.fitting import room_in
from minitf.viz.pictures.labels import FONT_SIZE

_LOWEST_ROW, _BETWEEN_ROWS, _BETWEEN_COLUMNS = 54, 22, 70
_WIDEST_ARC, _MARGINS, _TIP = 100, 44, 11
Column = list[Box | None]  # None leaves a row empty.


def place(scene: Scene, columns: list[Column], aligned: bool) -> bool:
    """Give each box its frame and each arrow its route. Tells whether the rows fit the height.

    If the columns are `aligned`, the boxes of a row belong together and are equally high.
    """
    room_across, room_down = room_in(scene.size)
    widest = (room_across - _MARGINS - 2 * _WIDEST_ARC - _BETWEEN_COLUMNS) / len(columns)
    heights = [[_height(box) for box in column] for column in columns]
    if aligned:
        heights = [[*map(max, zip(*heights))]] * len(columns)
    left, places = 0.0, {}
    for side, column in enumerate(columns):
        boxes = [box for box in column if box is not None]
        width, top = min(widest, max([360, *map(_width, boxes)])), 0.0
        for row, (box, height) in enumerate(zip(column, heights[side])):
            if box is not None:
                box.frame = Frame(left + width / 2, top - height / 2, width, height)
                places[box.id] = (side, row, box.frame)
                _shorten(box, width)
            top -= height + _BETWEEN_ROWS
        left += width + _BETWEEN_COLUMNS
    for arrow in scene.arrows:
        _route(arrow, places[arrow.source], places[arrow.target])
    scene.is_placed = True
    height = max(sum(column) + _BETWEEN_ROWS * (len(column) - 1) for column in heights)
    return height + header_height(scene) + _MARGINS <= room_down


def _height(box: Box | None) -> float:
    shown = box.tiles if box is not None else []
    return max([_LOWEST_ROW, *(tiles.size_of(tile, FONT_SIZE)[1] + 12 for tile in shown)])


def _beside_the_words(box: Box) -> float:
    notes = max(width_of(line.partition("\t")[2]) for line in box.lines) * FONT_SIZE
    return notes + sum(tiles.size_of(tile, FONT_SIZE)[0] + 8 for tile in box.tiles) + 44


def _width(box: Box) -> float:
    words = max(width_of(line.partition("\t")[0]) for line in box.lines) * FONT_SIZE
    return words + _beside_the_words(box)


def _shorten(box: Box, width: float) -> None:
    room = (width - _beside_the_words(box)) / FONT_SIZE + 0.01
    parts = [line.partition("\t") for line in box.lines]
    box.lines = [cut_to(words, room) + tab + note for words, tab, note in parts]


def _route(
    arrow: Arrow,
    source: tuple[int, int, Frame],
    target: tuple[int, int, Frame],
) -> None:
    """Four points of a Bézier curve, and then the tip."""
    (side, row, start), (other_side, other_row, end) = source, target
    down = 1 if other_row > row else -1
    if side == other_side and abs(row - other_row) == 1:
        first, tip = start.y - down * start.height / 2, end.y + down * end.height / 2
        last = tip + down * _TIP
        arrow.route = [(start.x, y) for y in (first, first, last, last, tip)]
        return
    if side != other_side:
        way = 1 if other_side > side else -1
        x, tip = start.x + way * start.width / 2, end.x - way * end.width / 2
        middle = (x + tip) / 2
        bends = [(x, start.y), (middle, start.y), (middle - way * _TIP, end.y)]
        arrow.route = [*bends, (tip - way * _TIP, end.y), (tip, end.y)]
        return
    out = 1 if side else -1
    x = start.x + out * start.width / 2
    reach = out * min(_WIDEST_ARC, 26 + 13 * abs(row - other_row))
    first, last = start.y - down * 8, end.y + down * 8
    bends = [(x, first), (x + reach, first), (x + reach + out * _TIP / 2, last)]
    arrow.route = [*bends, (x + out * _TIP, last), (x, last)]
