"""Graph files, tensors and events, against files that TensorFlow wrote."""

from pathlib import Path

import numpy as np
import pytest

from minitf.core import errors
from minitf.io.events import EventWriter, histogram_summary, read_events, scalar_summary
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_message, read_message, write_message
from minitf.io.proto.tensors import from_array, from_shape, to_array

RECORDED = Path(__file__).parents[1] / "from_tensorflow"


def test_tensorflows_binary_and_text_meta_graphs_agree():
    binary = read_message(RECORDED / "cond.meta", schema.MetaGraphDef)
    text = read_message(RECORDED / "cond.meta.pbtxt", schema.MetaGraphDef)
    binary.DiscardUnknownFields()
    assert binary.graph_def == text.graph_def
    assert len(text.graph_def.library.function) == 2
    (stored,) = text.collection_def["variables"].bytes_list.value
    name = schema.VariableDef.FromString(stored).initial_value_name.removesuffix(":0")
    (node,) = [node for node in text.graph_def.node if node.name == name]
    assert to_array(node.attr["value"].tensor).tolist() == [[0.5] * 3] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_may_have_crlf_comments_and_a_byte_order_mark(encoding):
    text = '# é\r\nnode {\r\n name: "x" # why\r\n novel { a: 1 }\r\n}\r\n'
    assert parse_message(text.encode(encoding), schema.GraphDef, "g").node[0].name == "x"


@pytest.mark.parametrize("as_text", [True, False])
def test_a_written_message_comes_back(tmp_path, as_text):
    graph = schema.GraphDef(node=[{"name": "é", "attr": {"zero": schema.AttrValue(i=0)}}])
    write_message(tmp_path / "new" / "g", graph, as_text)
    assert read_message(tmp_path / "new" / "g", schema.GraphDef) == graph


@pytest.mark.parametrize("content", [b"", b"node {", b"other: 1", b"\n\x09ab", b"a {" * 5000])
def test_what_is_not_a_graph_is_refused_by_name(content):
    with pytest.raises(errors.DataLossError, match="'g.pb'"):
        parse_message(content, schema.GraphDef, "g.pb")


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "i4", "i8", "u2", "u8", "?", "S"])
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_an_array_comes_back(dtype, shape):
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype).T
    back = to_array(from_array(array))
    assert (back.shape, back.tolist()) == (array.shape, array.tolist())


def test_the_last_listed_value_repeats():
    proto = schema.TensorProto(dtype=3, tensor_shape=from_shape([4]), int_val=[1, 2])
    assert to_array(proto).tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize("values", [{}, {"float_val": [1, 2]}, {"tensor_content": b"1234"}])
@pytest.mark.parametrize("shape", [[10**9, 10**9], [None]])
def test_an_impossible_tensor_is_refused(shape, values):
    with pytest.raises(ValueError, match="shape"):
        to_array(schema.TensorProto(dtype=1, tensor_shape=from_shape(shape), **values))


def test_tensorflows_events_are_read():
    _, event = read_events(RECORDED / "loss.tfevents")
    (value,) = event.summary.value
    assert (event.step, value.tag, to_array(value.tensor)) == (3, "loss", 0.25)


def test_events_can_be_read_while_the_writer_is_open(tmp_path):
    with EventWriter(tmp_path / "logs") as writer:
        writer.write(step=1, summary=scalar_summary("loss", 0.5))
        writer.write(step=2, summary=histogram_summary("w", [0, 1, 1, 4], buckets=2))
        _, scalar, histogram = read_events(writer.path)
    assert scalar.summary.value[0].simple_value == 0.5
    counts = histogram.summary.value[0].histo
    assert (counts.bucket, counts.bucket_limit, counts.sum_squares) == ([3, 1], [2, 4], 18)


def test_any_altered_byte_of_an_event_file_is_noticed(tmp_path):
    whole = (RECORDED / "loss.tfevents").read_bytes()
    for i in range(len(whole)):
        (tmp_path / "e").write_bytes(whole[:i] + bytes([whole[i] ^ 0x40]) + whole[i + 1 :])
        with pytest.raises(errors.DataLossError):
            list(read_events(tmp_path / "e"))


@pytest.mark.parametrize("name", ["cond.meta", "cond.meta.pbtxt"])
def test_a_mutated_meta_graph_is_parsed_or_refused(name):
    whole, random, refused = (RECORDED / name).read_bytes(), np.random.default_rng(0), 0
    for _ in range(60):
        mutant = bytearray(whole)
        for position in random.integers(len(whole), size=3):
            mutant[position] = random.integers(32, 127)
        try:
            parse_message(bytes(mutant), schema.MetaGraphDef, name)
        except errors.DataLossError:
            refused += 1
    assert refused > 10
