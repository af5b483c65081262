"""Protobuf message classes, made on first use from the table in `schema.txt`.

A protobuf file holds field numbers and values but no names, so any schema with the same numbers
reads it. These classes live in a pool of their own, and do not clash with TensorFlow's.

>>> from minitf.io.proto import schema
>>> schema.NodeDef(name="x", op="Const").SerializeToString()
b'\\n\\x01x\\x12\\x05Const'
"""

import functools
from pathlib import Path
from typing import Any

__all__ = ["DATA_TYPES", "GRAPH_VERSION"]

GRAPH_VERSION = 1205  # Of the format of graphs. It is that of TensorFlow 2.9.

# The position in this list is the number that files hold.
_TYPE_NAMES = """
    INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32
    BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2
    FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2
    FLOAT4_E2M1FN
"""
DATA_TYPES = {f"DT_{name}": number for number, name in enumerate(_TYPE_NAMES.split())}
DATA_TYPES |= {f"{name}_REF": number + 100 for name, number in DATA_TYPES.items() if number}

_ENUMS = {
    "DataType": DATA_TYPES,
    "CheckpointFormat": {"LEGACY": 0, "V1": 1, "V2": 2},
    "Endianness": {"LITTLE": 0, "BIG": 1},
    "DataClass": {
        "DATA_CLASS_UNKNOWN": 0,
        "DATA_CLASS_SCALAR": 1,
        "DATA_CLASS_TENSOR": 2,
        "DATA_CLASS_BLOB_SEQUENCE": 3,
    },
}


def __getattr__(name: str) -> Any:
    if name[:1].isupper() and name in _classes():
        return _classes()[name]
    raise AttributeError(f"The schema has no message {name!r}.")


@functools.cache
def _classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="minitf", package="minitf", syntax="proto3")
    for name, values in _ENUMS.items():
        enum = file.enum_type.add(name=name)
        for label, number in values.items():
            enum.value.add(name=label, number=number)
    for line in Path(__file__).with_name("schema.txt").read_text("utf-8").splitlines():
        if line.startswith(" "):
            _add_field(file.message_type[-1], *line.split())
        elif line and not line.startswith("#"):
            file.message_type.add(name=line)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    messages = pool.FindFileByName("minitf").message_types_by_name
    return {name: message_factory.GetMessageClass(message) for name, message in messages.items()}


def _add_field(message: Any, number: str, kind: str, name: str, group: str = "") -> None:
    field = message.field.add(name=name, number=int(number))
    field.label = field.LABEL_REPEATED if kind.endswith(("[]", "}")) else field.LABEL_OPTIONAL
    kind = kind.removesuffix("[]")
    if kind.startswith("{"):  # A map is a repeated message of a key and a value.
        key, value = kind.strip("{}").split(":")
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        _add_field(entry, "1", key, "key")
        _add_field(entry, "2", value, "value")
        kind = f"{message.name}.{entry.name}"
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_ENUM if kind in _ENUMS else field.TYPE_MESSAGE
        field.type_name = f".minitf.{kind}"
    if group:
        if not message.oneof_decl:
            message.oneof_decl.add(name=group)
        field.oneof_index = 0
