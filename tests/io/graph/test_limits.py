"""Small files that stand for enormous things."""

import pytest

import minitf as tf
from minitf.io import files
from minitf.io.checkpoint.bundle import write_bundle
from minitf.io.graph import limits
from minitf.io.graph.drawable import drawable_graph
from minitf.io.proto import messages, schema

TooLarge = tf.errors.ResourceExhaustedError


def chain_of_calls(depth, calls_each, last="NoOp"):
    graph_def = schema.GraphDef(node=[{"name": "call", "op": "f0"}])
    for level in range(depth):
        callee = f"f{level + 1}" if level + 1 < depth else last
        body = [{"name": f"n{i}", "op": callee} for i in range(calls_each)]
        graph_def.library.function.add(signature={"name": f"f{level}"}, node_def=body)
    return graph_def


def test_calls_may_nest_up_to_the_limit_and_no_deeper(session):
    with pytest.raises(TooLarge, match="33 levels of function calls"):
        tf.import_graph_def(chain_of_calls(2000, 1))
    assert not session.graph.get_operations()
    tf.import_graph_def(chain_of_calls(limits.MOST_CALL_DEPTH, 1))
    assert session.graph.get_operation_by_name("import/call" + "/n0" * 32).type == "NoOp"


def test_calls_that_double_at_each_level_are_counted_without_being_built(session):
    with pytest.raises(TooLarge, match=f"{2**31 - 2:,} ops"):
        tf.import_graph_def(chain_of_calls(30, 2))


def test_a_function_that_calls_itself_is_refused(session):
    with pytest.raises(ValueError, match="'f0' calls itself"):
        tf.import_graph_def(chain_of_calls(3, 1, last="f0"))


@pytest.mark.parametrize("read", [tf.import_graph_def, drawable_graph])
def test_constants_of_one_repeated_value_count_together(session, read):
    gibibyte = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 2**28}]}, "float_val": [1]}
    attrs = {"dtype": {"type": "DT_FLOAT"}, "value": {"tensor": gibibyte}}
    attrs = {name: schema.AttrValue(**value) for name, value in attrs.items()}
    nodes = [{"name": name, "op": "Const", "attr": attrs} for name in "abc"]
    with pytest.raises(TooLarge, match=f"{3 * 2**30:,} bytes of constants"):
        read(schema.GraphDef(node=nodes))


@pytest.mark.parametrize("read", [tf.import_graph_def, drawable_graph])
def test_the_outputs_of_splits_count_together(session, read):
    split = {"op": "Unpack", "input": ["x"], "attr": {"num": schema.AttrValue(i=600_000)}}
    nodes = [{"name": "x", "op": "Placeholder"}, {"name": "a", **split}, {"name": "b", **split}]
    with pytest.raises(TooLarge, match="1,200,000 outputs"):
        read(schema.GraphDef(node=nodes))


def test_a_file_above_the_limit_is_refused_by_name(tmp_path, monkeypatch):
    write_bundle(tmp_path / "model", {"w": 1.0})
    monkeypatch.setattr(files, "MOST_BYTES", 10)
    with pytest.raises(TooLarge, match="model.index.*limit is 10"):
        tf.train.list_variables(tmp_path / "model")


def test_text_that_could_not_be_read_is_not_written_either(session, tmp_path, monkeypatch):
    tf.constant(1.0)
    tf.train.export_meta_graph(tmp_path / "old", as_text=True)
    monkeypatch.setattr(messages, "MOST_TEXT_BYTES", 10)
    with pytest.raises(TooLarge, match="as_text=False"):
        tf.train.import_meta_graph(tmp_path / "old")
    with pytest.raises(TooLarge, match="as_text=False"):
        tf.train.export_meta_graph(tmp_path / "new", as_text=True)
    assert not (tmp_path / "new").exists()


def test_running_out_of_memory_names_what_was_being_read():
    with pytest.raises(TooLarge, match="Cannot read 'w'.*memory"), files.reporting("read 'w'"):
        raise MemoryError
