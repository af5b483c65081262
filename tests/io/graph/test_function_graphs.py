import io
from pathlib import Path

import function_graphs
import numpy as np
import pytest
from google.protobuf import text_format
from PIL import Image

import minitf as tf
from minitf.io.graph.nodes import parse_output
from minitf.io.proto import schema

FOLDER = Path(__file__).parents[1] / "from_tensorflow" / "functions"


@pytest.mark.parametrize("name", function_graphs.expected(FOLDER))
def test_tensorflows_graph_of_a_function_gives_its_results(name):
    function_graphs.check(tf, FOLDER, name)


def test_an_imported_print_prints(capsys):
    function_graphs.check(tf, FOLDER, "print")
    assert capsys.readouterr().err.startswith("x is [[0.0976")


def test_a_meta_graph_makes_tensorflows_image_summary(session):
    tf.train.import_meta_graph(FOLDER / "summaries.meta")
    merged = session.run(tf.compat.v1.summary.merge_all(), {"x:0": function_graphs.X})

    def pictures(content):
        values = [v for v in schema.Summary.FromString(content).value if v.HasField("image")]
        return {
            v.tag: np.array(Image.open(io.BytesIO(v.image.encoded_image_string))) for v in values
        }

    assert list(pictures(merged)) == ["picture/image/0"]
    np.testing.assert_equal(pictures(merged), pictures((FOLDER / "summary.bin").read_bytes()))


def test_protobufs_own_parser_reads_a_graph_with_a_loop():
    text = (FOLDER / "loop.pbtxt").read_text()
    assert "experimental_type" in text
    assert "StatelessWhile" in {n.op for n in text_format.Merge(text, schema.GraphDef()).node}


@pytest.mark.parametrize("producer, rank", [(21, None), (22, 0)])
def test_an_empty_shape_was_unknown_up_to_version_21(session, producer, rank):
    text = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
                     attr { key: "shape" value { shape {} } } }"""
    graph_def = text_format.Merge(text, schema.GraphDef(versions={"producer": producer}))
    (x,) = tf.import_graph_def(graph_def, return_elements=["x:0"])
    assert x.shape.rank == rank


def test_an_unknown_label_is_not_the_first_output():
    with pytest.raises(ValueError, match="which has values, indices"):
        parse_output("top:places:0", {"top": "TopKV2"})
