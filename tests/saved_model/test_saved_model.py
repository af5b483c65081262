"""SavedModels. Those beside this file come from `tests/interop/saved_model_programs.py`."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import minitf as tf
from minitf.cli import main
from minitf.io.proto import schema

HERE = Path(__file__).parent
programs = runpy.run_path(str(HERE.parent / "interop" / "saved_model_programs.py"))


class Scale(tf.Module):
    def __init__(self):
        self.w = tf.Variable(3.0)

    @tf.function
    def __call__(self, x, *, power=1):
        return self.w**power * x


def again(model, folder, **options):
    tf.saved_model.save(model, folder, **options)
    return tf.saved_model.load(folder)


@pytest.mark.parametrize("writer", ["from_minitf", "from_tensorflow"])
@pytest.mark.parametrize("name", programs["PROGRAMS"])
def test_a_pinned_model_predicts_and_trains_as_its_original_did(writer, name):
    programs["read"](tf, name, HERE / writer / name)


@pytest.mark.parametrize("name", ["module", "recurrent", "custom"])
def test_a_new_model_predicts_and_trains_as_its_original_does(tmp_path, name):
    programs["write"](tf, name, tmp_path)
    programs["read"](tf, name, tmp_path)


def test_a_loaded_model_can_be_saved_again(tmp_path):
    source = HERE / "from_tensorflow" / "module"
    loaded = tf.saved_model.load(source)
    tf.saved_model.save(loaded, tmp_path, loaded.signatures)
    shutil.copy(source / "expected.npy", tmp_path)
    programs["read"](tf, "module", tmp_path)


def test_a_call_takes_the_trace_that_fits(tmp_path):
    model = Scale()
    model(tf.constant(1.0))
    model.__call__.get_concrete_function(tf.TensorSpec([None]), power=2)
    loaded = again(model, tmp_path)
    assert float(loaded(2.0)) == 6
    assert loaded(np.float32([1, 2]), power=2).numpy().tolist() == [9, 18]
    with pytest.raises(ValueError, match="None of the 2 saved traces"):
        loaded(tf.ones([2]))


def test_a_loaded_function_is_differentiated_inside_another(tmp_path):
    model = Scale()
    model(tf.constant(1.0), power=2)
    loaded = again(model, tmp_path)

    @tf.function
    def slope(x):
        with tf.GradientTape() as tape:
            y = loaded(x, power=2)
        return tape.gradient(y, loaded.w)

    assert float(slope(tf.constant(5.0))) == 2 * 3 * 5


def test_a_signature_takes_and_gives_tensors_by_name(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([], name="z"), tf.TensorSpec([], name="a")])
    def both(first, second):
        return {"quotient": first / second, "difference": first - second}

    loaded = again(tf.Module(), tmp_path, signatures={"both": both})
    results = loaded.signatures["both"](a=tf.constant(2.0), z=tf.constant(8.0))
    assert {key: float(y) for key, y in results.items()} == {"quotient": 4, "difference": 6}


def test_a_variable_that_the_object_lacks_is_refused_before_anything_is_written(tmp_path):
    model, stray = tf.Module(), tf.Variable(1.0, name="stray")
    model.f = tf.function(lambda: stray + 1, input_signature=[])
    with pytest.raises(AssertionError, match="stray"):
        tf.saved_model.save(model, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_gradient_never_draws_the_numbers_of_its_branch_again(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([])])
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.cond(x > 0, lambda: x * tf.random.normal([]), lambda: x)
        return tape.gradient(y, x)

    with pytest.raises(tf.errors.UnimplementedError, match="run it again"):
        tf.saved_model.save(tf.Module(), tmp_path, slope)


def test_a_custom_gradient_in_a_branch_is_not_lost_silently(tmp_path):
    model, doubled = tf.Module(), tf.custom_gradient(lambda x: (x + 1, lambda g: 2 * g))
    model.f = tf.function(lambda x: doubled(x) if x > 0 else x, input_signature=[tf.TensorSpec([])])
    with pytest.warns(UserWarning, match="without its custom gradient"):
        tf.saved_model.save(model, tmp_path)


def test_an_array_takes_the_dtype_of_the_input_signature(tmp_path):
    model = tf.Module()
    model.f = tf.function(lambda x: x + 1, input_signature=[tf.TensorSpec([None])])
    assert again(model, tmp_path).f(np.zeros(1, np.float64)).numpy().tolist() == [1]


def test_all_missing_ops_are_named_and_the_model_is_still_drawn(tmp_path, capsys):
    shutil.copytree(HERE / "from_tensorflow" / "cnn", tmp_path, dirs_exist_ok=True)
    file = tmp_path / "saved_model.pb"
    model = schema.SavedModel.FromString(file.read_bytes())
    for function in model.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            node.op = {"Relu": "Zeta", "Softmax": "Digamma"}.get(node.op, node.op)
    file.write_bytes(model.SerializeToString())
    with pytest.raises(tf.errors.NotFoundError, match="Digamma.*Zeta"):
        tf.saved_model.load(tmp_path)
    assert main(["show", str(tmp_path), "--raw"]) == 0
    assert "Digamma" in capsys.readouterr().out


@pytest.mark.parametrize("path", ["from_tensorflow/cnn", "from_minitf/cnn/saved_model.pb"])
def test_show_draws_the_signature(capsys, path):
    assert main(["show", str(HERE / path), "--raw"]) == 0
    assert "Conv2D" in capsys.readouterr().out


def test_a_truncated_or_absent_model_is_named(tmp_path):
    with pytest.raises(OSError, match="is no SavedModel"):
        tf.saved_model.load(tmp_path)
    whole = (HERE / "from_minitf" / "cnn" / "saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(whole[:500])
    with pytest.raises(tf.errors.DataLossError, match="saved_model.pb"):
        tf.saved_model.load(tmp_path)


@pytest.mark.parametrize("endpoint", ["serve", "serving_default"])
def test_an_exported_model_trains_on_as_a_layer(tmp_path, endpoint):
    line = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1, use_bias=False)])
    line.set_weights([[[1.0]]])
    line.export(tmp_path, verbose=False)
    inputs = tf.keras.Input([1])
    (y,) = tf.nest.flatten(tf.keras.layers.TFSMLayer(tmp_path, endpoint)(inputs))
    model = tf.keras.Model(inputs, y)
    model.compile(tf.keras.optimizers.SGD(0.25), "mse")
    model.fit(np.float32([[1]]), np.float32([[3]]), verbose=0)
    assert model.get_weights()[0].item() == 2  # 1 - 0.25 * 2 * (1 - 3)


def test_a_compiled_keras_model_is_saved_with_a_default_signature(tmp_path):
    model, x = tf.keras.Sequential([tf.keras.layers.Dense(2)]), np.float32([[1, 2]])
    model.compile("adam", "mse")
    model.fit(x, x, verbose=0)
    (y,) = again(model, tmp_path).signatures["serving_default"](tf.constant(x)).values()
    np.testing.assert_allclose(y, model(x), 1e-6)
