"""Protobuf message classes, loaded on first use. `schema.proto` declares them.

A protobuf file holds field numbers and values but no names, so any schema with the same numbers
reads it. protoc compiles ours into the descriptors of `schema.binpb`, and not into Python code,
which would insist on a protobuf as new as that protoc. The classes live in a pool of their own,
and do not clash with TensorFlow's.

>>> from minitf.io.proto import schema
>>> schema.NodeDef(name="x", op="Const").SerializeToString()
b'\\n\\x01x\\x12\\x05Const'
"""

import functools
from pathlib import Path
from typing import Any

__all__ = ["GRAPH_VERSION"]

GRAPH_VERSION = 1205  # Of the format of graphs. It is that of TensorFlow 2.9.


def __getattr__(name: str) -> Any:
    if name[:1].isupper() and name in messages_in("schema"):
        return messages_in("schema")[name]
    raise AttributeError(f"The schema has no message {name!r}.")


@functools.cache
def messages_in(name: str) -> dict[str, Any]:
    """A class for each message of `<name>.proto`, and `DATA_TYPES`, the number of each dtype."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    compiled = Path(__file__).with_name(f"{name}.binpb").read_bytes()
    (described,) = descriptor_pb2.FileDescriptorSet.FromString(compiled).file
    pool = descriptor_pool.DescriptorPool()
    pool.Add(described)
    file = pool.FindFileByName(described.name)
    messages = file.message_types_by_name
    kinds = getattr(file.enum_types_by_name.get("DataType"), "values", ())
    numbers = {value.name: value.number for value in kinds}
    classes = {name: message_factory.GetMessageClass(messages[name]) for name in messages}
    return {**classes, "DATA_TYPES": numbers}
