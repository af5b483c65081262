import random
from pathlib import Path

import numpy as np
import programs
import pytest
from op_examples import families

import minitf as tf
from minitf.cli import main
from minitf.core import OPS
from minitf.io.graph.drawable import drawable_graph, read_graph_def
from minitf.io.graph.signatures import signatures
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_message

BUILT_IN = {type for type, op in OPS.items() if op.defined_by == "minitf"}
MODELS = Path(__file__).parents[1] / "from_tensorflow" / "models"
OPS_IN_FILE = {
    "mlp-reference": {"VariableV2", "ApplyAdam", "BiasAddGrad", "ConcatOffset"},
    "cnn-resource": {"VarHandleOp", "Conv2DBackpropFilter", "RestoreV2"},
    "rnn-reference": {"StackPushV2", "TensorArrayGradV3", "ControlTrigger"},
    "rnn-functional": {"StatelessWhile", "TensorListStack"},
    "called-functional": {"PartitionedCall"},
}


def parsed(text):
    return parse_message(text.encode(), schema.GraphDef, "a test")


@pytest.mark.parametrize("model", OPS_IN_FILE)
def test_a_model_that_tensorflow_wrote_differentiates_and_trains_on(model):
    held = {node.op for node in read_graph_def(MODELS / model / "model.meta").node}
    assert OPS_IN_FILE[model] <= held
    programs.resume(tf, MODELS / model, differentiate=True)


def test_a_backward_loop_with_stacks_refuses_a_second_derivative():
    with tf.Graph().as_default() as graph:
        tf.train.import_meta_graph(MODELS / "rnn-reference/model.meta")
        update = graph.get_operation_by_name("Adam/update_around/ApplyAdam/ResourceApplyAdam")
        with pytest.raises(LookupError, match="TensorFlow 1 built for a loop"):
            tf.gradients(update.inputs[-1], graph.get_tensor_by_name("x:0"))


def test_an_object_checkpoint_that_tensorflow_wrote_is_consumed():
    programs.read_objects(tf, MODELS / "objects")


@pytest.mark.parametrize("model", programs.MODELS)
def test_a_model_that_minitf_wrote_differentiates_and_trains_on(tmp_path, model):
    programs.write(tf, model, tmp_path)
    programs.resume(tf, tmp_path, differentiate=True)


def test_every_op_of_minitf_but_the_one_that_calls_python_can_be_written():
    assert BUILT_IN - signatures().keys() == {"EagerPyFunc"}, "Add it to io/graph/signatures.txt."
    with tf.Graph().as_default() as graph:
        for module in families().values():
            for example in getattr(module, "EXAMPLES", []):
                example.function(*map(tf.constant, example.inputs))
    with tf.Graph().as_default() as copy:
        tf.import_graph_def(graph.as_graph_def(), name="")
    for op in graph.get_operations():
        twin = copy.get_operation_by_name(op.name)
        assert [(y.dtype, y.shape) for y in twin.outputs] == [
            (y.dtype, y.shape) for y in op.outputs
        ]


def test_second_derivatives_through_nested_loops_can_be_taken_after_import():
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float64, [], name="x")

        def outer(i, h):
            step = lambda j, h: (j + 1, tf.cond(j < 1, lambda: h * x, lambda: h * h))  # noqa: E731
            return i + 1, tf.while_loop(lambda j, h: j < 2, step, [0, h])[1]

        y = tf.while_loop(lambda i, h: i < 2, outer, [0, x])[1]  # x ** 10
        tf.identity(tf.gradients(y, x)[0], name="slope")
    with tf.Graph().as_default(), tf.Session() as session:
        at = tf.constant(1.5, tf.float64)
        (slope,) = tf.import_graph_def(graph.as_graph_def(), {"x": at}, ["slope:0"])
        got = session.run([slope, *tf.gradients(slope, at)])
    assert got == pytest.approx([10 * 1.5**9, 90 * 1.5**8])


def test_a_loop_variable_may_grow_though_the_file_does_not_say_so():
    with tf.Graph().as_default() as graph:
        (x,) = tf.while_loop(
            lambda x: tf.size(x) < 5,
            lambda x: [tf.concat([x, x], 0)],
            [tf.ones([1])],
            [tf.TensorShape([None])],
        )
    definition = graph.as_graph_def()
    for node in definition.node:
        node.attr.pop("_output_shapes", None)
    with tf.Graph().as_default(), tf.Session() as session:
        copies = [tf.import_graph_def(definition, return_elements=[x.name]) for _ in range(2)]
        assert np.shape(session.run(copies)) == (2, 1, 8)


def test_a_functions_graph_takes_its_captured_tensors_along():
    scale = tf.constant([2.0, 3.0])
    traced = tf.function(lambda x: x * scale).get_concrete_function(tf.TensorSpec([2])).graph
    with tf.Graph().as_default(), tf.Session() as session:
        inputs, outputs = {traced.inputs[0].name: [1.0, 10.0]}, [traced.outputs[0].name]
        (y,) = tf.import_graph_def(traced.as_graph_def(), inputs, outputs)
        assert session.run(y).tolist() == [2.0, 30.0]


def test_a_reference_variable_goes_through_a_switch_and_a_merge():
    definition = parsed("""
        node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape {} } } }
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "p" op: "Placeholder" attr { key: "dtype" value { type: DT_BOOL } } }
        node { name: "set" op: "Assign" input: ["v", "x"] }
        node { name: "sides" op: "RefSwitch" input: ["v", "p"] }
        node { name: "xs" op: "Switch" input: ["x", "p"] }
        node { name: "up" op: "AssignAdd" input: ["sides:1", "xs:1"] }
        node { name: "joined" op: "RefMerge" input: ["sides", "up"] }
        node { name: "y" op: "Neg" input: "joined" }
    """)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(definition, name="")
        assert session.run("set:0", {"x:0": 1.0}) == 1.0
        assert [session.run("y:0", {"x:0": 5.0, "p:0": p}) for p in (False, True)] == [-1, -6]


def test_an_update_of_a_reference_variable_gives_its_new_value(session):
    definition = parsed("""
        node { name: "w" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape { dim { size: 2 } } } } }
        node { name: "m" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape { dim { size: 2 } } } } }
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "two" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "at" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
        node { name: "w0" op: "Assign" input: ["w", "x"] }
        node { name: "m0" op: "Assign" input: ["m", "x"] }
        node { name: "w1" op: "ScatterAdd" input: ["w0", "at", "two"] }
        node { name: "w2" op: "ApplyMomentum" input: ["w1", "m0", "two", "x", "two"]
               attr { key: "use_nesterov" value { b: true } } }
    """)
    inputs = {"x": tf.constant([1.0, 10.0]), "two": tf.constant(2.0), "at": tf.constant(1)}
    (w,) = tf.import_graph_def(definition, inputs, ["w2:0"])
    # w becomes [1, 12] and m becomes 3 x. The step is 2 (x + 2 m) = 14 x.
    assert session.run(w).tolist() == [-13, -128]


def test_a_frozen_graph_needs_no_variables():
    with tf.Graph().as_default() as graph, tf.Session() as session:
        w = tf.Variable(2.0)
        y = tf.while_loop(lambda y: y < 10, lambda y: y * w, [1.0])[0]
        change = w.assign(3.0)
        session.run(change)
        freeze = tf.compat.v1.graph_util.convert_variables_to_constants
        frozen = freeze(session, graph.as_graph_def(), [y.op.name])
        with pytest.raises(ValueError, match="cannot be frozen"):
            freeze(session, graph.as_graph_def(), [change.op.name])
    with tf.Graph().as_default(), tf.Session() as session:
        assert session.run(tf.import_graph_def(frozen, return_elements=[y.name])) == [27.0]


FOREIGN = """
    node { name: "a" op: "Placeholder" attr { key: "dtype" value { type: DT_COMPLEX64 } } }
    node { name: "spectrum" op: "FFT" input: "a" }
    node { name: "parts" op: "Lu" input: "spectrum" }
    node { name: "sum" op: "AddV2" input: ["parts", "parts:1"] }
"""


def test_all_unknown_ops_are_listed_and_the_graph_is_unchanged():
    with tf.Graph().as_default() as graph:
        with pytest.raises(tf.errors.NotFoundError, match=r"FFT \(as in 'spectrum'\), Lu"):
            tf.import_graph_def(parsed(FOREIGN))
        assert (graph.version, graph.unique_name("import")) == (0, "import")


def test_an_attribute_that_minitf_lacks_is_refused_and_the_graph_is_unchanged():
    with tf.Graph().as_default() as graph:
        tf.nn.bias_add(tf.ones([2, 2, 2]), tf.ones([2]), name="shift")
        definition, before = graph.as_graph_def(), graph.get_operations()
        definition.node[-1].attr["data_format"].s = b"NCHW"
        with pytest.raises(ValueError, match="'shift'.*data_format='NHWC'"):
            tf.import_graph_def(definition)
        assert graph.get_operations() == before


def test_a_name_that_tensorflow_would_refuse_is_not_exported():
    with tf.Graph().as_default() as graph:
        tf.constant(1.0, name="θ")
    with pytest.raises(tf.errors.UnimplementedError, match="Const 'θ'"):
        graph.as_graph_def()


def test_show_does_not_run_the_graph(tmp_path, capsys):
    with tf.Graph().as_default() as graph:
        tf.Assert(False, ["it ran"])
        tf.constant(6.0) * 7
    assert main(["show", tf.train.write_graph(graph, tmp_path, "g.pbtxt")]) == 0
    assert "42" not in capsys.readouterr().out.partition("\n")[2]


def test_show_draws_ops_that_cannot_run(tmp_path, capsys):
    (tmp_path / "g.pbtxt").write_text(FOREIGN)
    assert main(["show", str(tmp_path / "g.pbtxt")]) == 0
    assert "FFT(a)" in capsys.readouterr().out
    (tmp_path / "g.pb").write_bytes(b"\x00 not a graph")
    assert main(["show", str(tmp_path / "g.pb")]) == 2
    assert "g.pb" in capsys.readouterr().err


@pytest.mark.parametrize("model", OPS_IN_FILE)
def test_show_draws_what_tensorflow_wrote(model, capsys):
    assert main(["show", str(MODELS / model / "model.meta")]) == 0
    assert "gradients" in capsys.readouterr().out


def scramble(message, chance):
    definition = message.graph_def
    nodes = [*definition.node, *(n for f in definition.library.function for n in f.node_def)]
    node, other = chance.choice(nodes), chance.choice(nodes)
    change = chance.randrange(6)
    if change == 0:
        node.op = other.op
    elif change == 1:
        node.name = other.name
    elif change == 2 and node.input:
        node.input[chance.randrange(len(node.input))] = chance.choice([*other.input, other.name])
    elif change == 3:
        del node.input[-1:]
    elif change == 4 and node.attr and other.attr:
        value = other.attr[chance.choice(sorted(other.attr))]
        node.attr[chance.choice(sorted(node.attr))].MergeFromString(value.SerializeToString())
    elif node.attr:
        del node.attr[chance.choice(sorted(node.attr))]


@pytest.mark.parametrize("model", ["rnn-reference", "rnn-functional", "cnn-resource"])
def test_a_scrambled_graph_is_imported_whole_or_not_at_all(model, rounds=15):
    content, chance, refused = (MODELS / model / "model.meta").read_bytes(), random.Random(0), 0
    for _ in range(rounds):
        scramble(message := schema.MetaGraphDef.FromString(content), chance)
        with tf.Graph().as_default() as graph:
            try:
                tf.train.import_meta_graph(message)
                drawable_graph(message.graph_def)
            except (ValueError, tf.errors.OpError):
                refused += 1
                assert (graph.version, graph.get_all_collection_keys()) == (0, [])
    assert refused > 0


def test_an_imported_op_remembers_the_line_that_imported_it():
    with tf.Graph().as_default() as original:
        tf.constant(1.0)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(original.as_graph_def())

    code, _ = graph.get_operations()[0].origin
    assert code.co_filename == __file__
