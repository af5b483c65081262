"""The sorted table of keys and values that a checkpoint's `.index` file is (LevelDB's format).

    file    data blocks, an empty block, the index block, a footer that locates the last two
    block   entries, the offsets of the entries that spell out their key, their count; then a
            byte that names the compression, and a checksum
    entry   three varints (how much of the previous key is reused, the length of the rest, the
            length of the value), the rest of the key, the value

The index block maps each data block's last key to that block's offset and size.

>>> decode(encode({b"w": b"1", b"b": b"2"}))
{b'b': b'2', b'w': b'1'}
"""

import struct
from collections.abc import Iterator, Mapping

from minitf.io.files import checksum

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE, _TRAILER_SIZE = 48, 5
_ENTRIES_PER_BLOCK = 1024
_MOST_KEY_GROWTH = 64  # TensorFlow spells out every 16th key, so keys grow 16 times at most.


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` numbers, and the position after them."""
    numbers = []
    for _ in range(count):
        number = 0
        for index, byte in enumerate(data[position : position + 10]):
            number |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                break
        else:
            raise ValueError("a number is cut off")
        numbers.append(number)
        position += index + 1
    return numbers, position


def encode(table: Mapping[bytes, bytes]) -> bytes:
    """The file for a table."""
    file, index, entries = bytearray(), [], sorted(table.items())
    for start in range(0, len(entries), _ENTRIES_PER_BLOCK):
        block = entries[start : start + _ENTRIES_PER_BLOCK]
        index.append((block[-1][0], _append_block(file, block)))
    handles = _append_block(file, []) + _append_block(file, index)
    return bytes(file) + handles.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC


def _append_block(file: bytearray, entries: list[tuple[bytes, bytes]]) -> bytes:
    """Append a block in which every key is spelled out, and return its offset and size."""
    block, offsets = bytearray(), []
    for key, value in entries:
        offsets.append(len(block))
        block += varint(0) + varint(len(key)) + varint(len(value)) + key + value
    offsets = offsets or [0]
    block += struct.pack(f"<{len(offsets) + 1}I", *offsets, len(offsets))
    handle = varint(len(file)) + varint(len(block))
    file += block + b"\0" + struct.pack("<I", checksum(block, b"\0"))
    return handle


def decode(file: bytes) -> dict[bytes, bytes]:
    """The table in a file. Raises ValueError if the file is not whole."""
    if len(file) < _FOOTER_SIZE or not file.endswith(_MAGIC):
        raise ValueError("it is truncated, or not a checkpoint's index")
    (_, _, offset, size), _ = read_varints(file, len(file) - _FOOTER_SIZE, 4)
    table: dict[bytes, bytes] = {}
    end = 0
    for _, handle in _entries(_block(file, offset, size)):
        (offset, size), _ = read_varints(handle, 0, 2)
        if offset != end:
            raise ValueError("its blocks do not follow one another")
        table.update(_entries(_block(file, offset, size)))
        end = offset + size + _TRAILER_SIZE
    return table


def _block(file: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    if size < 4 or end + _TRAILER_SIZE > len(file) - _FOOTER_SIZE:
        raise ValueError("a block lies outside the file")
    compression, expected = struct.unpack_from("<BI", file, end)
    if checksum(file[offset : end + 1]) != expected:
        raise ValueError("a block does not match its checksum")
    if compression:
        raise ValueError("a block is compressed, which a checkpoint's blocks never are")
    return file[offset:end]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    if end < 0:
        raise ValueError("a block is shorter than its list of offsets")
    position, key, budget = 0, b"", _MOST_KEY_GROWTH * len(block)
    while position < end:
        (reused, rest, value_size), position = read_varints(block, position, 3)
        value_start = position + rest
        budget -= reused
        if reused > len(key) or value_start + value_size > end or budget < 0:
            raise ValueError("an entry does not fit its block")
        key = key[:reused] + block[position:value_start]
        position = value_start + value_size
        yield key, block[value_start:position]
