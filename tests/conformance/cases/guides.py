"""Further things that the guides and textbooks do, once their first cells have run."""

import os
import tempfile

import numpy as np
from kit import data, plain, raised, tolerance

IMAGE = data(6, 4, 3, low=0.0)


def a_dataset_counts_and_scans(tf):
    Dataset = tf.data.Dataset
    pair = (np.int64(0), np.int64(1))
    fibonacci = Dataset.counter().scan(pair, lambda s, _: ((s[1], s[0] + s[1]), s[0]))
    growing = Dataset.range(3).scan(np.zeros(0, np.int64), lambda s, n: (tf.concat([s, [n]], 0), s))
    down = Dataset.counter(5, -2, tf.int32)
    return [
        plain([fibonacci.take(7), growing, down.take(3), down.cardinality()]),
        growing.element_spec.shape.as_list(),
    ]


def datasets_are_chosen_from(tf):
    Dataset = tf.data.Dataset
    parts = [Dataset.range(1), Dataset.range(5, 8)]
    choices = Dataset.from_tensor_slices(np.int64([1, 0, 0, 1]))
    drawn = Dataset.sample_from_datasets(parts, seed=1)
    return [
        plain([Dataset.choose_from_datasets(parts, choices, stop) for stop in (True, False)]),
        sorted(map(int, drawn)),
        plain(drawn) == plain(drawn),
        plain(Dataset.sample_from_datasets(parts, [0.0, 1.0])),
    ]


@tolerance(0, 0.08)
def rare_classes_are_balanced(tf):
    Dataset = tf.data.Dataset
    rows = Dataset.range(3000).map(lambda n: (n, tf.cast(n % 5 == 0, tf.int32)))
    zeros, ones = (Dataset.from_tensors(n).repeat() for n in (0, 1))
    mixed = Dataset.sample_from_datasets([zeros, ones], [0.8, 0.2], seed=1).take(1000)
    shares = [float(np.mean(plain(mixed)))]
    for known in ([0.8, 0.2], None):
        balanced = rows.rejection_resample(lambda x, y: y, [0.5, 0.5], known, seed=1)
        shares.append(float(np.mean([y for _, (x, y) in balanced.as_numpy_iterator()])))
    return shares


def pictures_go_between_files_and_arrays(tf):
    utils = tf.keras.utils
    with tempfile.TemporaryDirectory() as folder:
        utils.save_img(path := os.path.join(folder, "a.png"), IMAGE)
        cropped = utils.image_dataset_from_directory(
            folder, None, image_size=(2, 2), crop_to_aspect_ratio=True
        )
        return [
            utils.img_to_array(utils.load_img(path, target_size=(3, 2))),
            utils.img_to_array(utils.load_img(path, "grayscale")),
            np.array(utils.array_to_img(IMAGE[..., :1] * 200, scale=False)),
            plain(cropped),
        ]


def a_seed_fixes_each_change_of_an_image(tf):
    changes = [
        lambda seed: tf.image.stateless_random_flip_left_right(IMAGE, seed),
        lambda seed: tf.image.stateless_random_flip_up_down(IMAGE, seed),
        lambda seed: tf.image.stateless_random_brightness(IMAGE, 0.5, seed),
        lambda seed: tf.image.stateless_random_contrast(IMAGE, 0.1, 0.9, seed),
        lambda seed: tf.image.stateless_random_crop(IMAGE, [5, 3, 3], seed),
    ]
    seeds = [(i % 30, 0) for i in range(60)]
    return [len({change(seed).numpy().tobytes() for seed in seeds}) for change in changes]


def symbolic_tensors_make_masks(tf):
    keras, ids = tf.keras, np.array([[0, 1, 2, 5]], np.int32)
    x = keras.Input([4], dtype="int32")
    model = keras.Model(x, [x != 0, ~(x > 1), (x > 0) & (x < 5), (x < 1) | (x > 2), x // 2, x % 2])
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := os.path.join(folder, "masks.keras"))
        return plain(keras.models.load_model(path)(ids))


@tolerance(2e-3)
def the_loss_of_a_float16_model_does_not_overflow(tf):
    keras, x = tf.keras, data(8, 3)
    dense = keras.layers.Dense(1, kernel_initializer="ones", dtype="float16")
    model = keras.Sequential([keras.Input([3]), dense])
    model.compile(keras.optimizers.SGD(0.01), "mse")
    history = model.fit(x, 1000 * x[:, :1], epochs=2, shuffle=False, verbose=0).history
    return [history, model.get_weights()[0].dtype.name]


def float16_goes_through_a_checkpoint_and_a_string(tf):
    saved, restored = (tf.Variable(np.float16(x)) for x in ([0.1, 65504], [0, 0]))
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(v=saved).write(os.path.join(folder, "half"))
        tf.train.Checkpoint(v=restored).read(path)
    return plain([restored, tf.io.serialize_tensor(restored)])


def a_checkpoint_names_a_weight_by_its_layer(tf):
    module, optimizer = tf.Module(), tf.keras.optimizers.SGD()
    module.layers = [tf.Variable(1.0)]
    optimizer.build(module.layers)
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(optimizer=optimizer, net=module).write(f"{folder}/c")
        return sorted(tf.train.load_checkpoint(path).get_variable_to_shape_map())


def a_trace_refuses_another_dtype(tf):
    trace = tf.function(lambda a, n: a * n).get_concrete_function(tf.TensorSpec([]), 2)
    return [raised(lambda: trace(tf.constant(1))), raised(lambda: trace(tf.constant(1.0), n=3))]


def a_generator_draws_under_a_strategy(tf):
    (cpu,) = tf.config.list_physical_devices("CPU")
    parts = [tf.config.experimental.VirtualDeviceConfiguration()] * 2
    tf.config.experimental.set_virtual_device_configuration(cpu, parts)
    strategy = tf.distribute.MirroredStrategy(devices=["cpu:0"])
    with strategy.scope():
        generator = tf.random.Generator.from_seed(1)
    first, second = (float(strategy.run(lambda: generator.normal([]))) for _ in range(2))
    generator.reset_from_seed(1)
    again = float(strategy.run(lambda: generator.normal([])))
    return [first == second, first == again, [x.name for x in tf.config.list_logical_devices()]]


def a_sound_is_logged_as_a_wav_file(tf):
    with tempfile.TemporaryDirectory() as folder:
        with (writer := tf.summary.create_file_writer(folder)).as_default():
            tf.summary.audio("tone", data(1, 8, 1), sample_rate=8000, step=1)
        writer.close()
        *_, event = tf.data.TFRecordDataset(tf.io.gfile.glob(f"{folder}/*")).as_numpy_iterator()
    start = event.index(b"RIFF")
    return [event[start : start + 60].hex(), b"audio\x12\x02\x10\x0b" in event]


def slices_without_a_shape_update_their_rows(tf):
    w = tf.Variable([1.0, 1.0])
    slices = tf.IndexedSlices(tf.ones(1), tf.constant([1]))
    tf.compat.v1.train.MomentumOptimizer(0.25, 0.5).apply_gradients([(slices, w)])
    return w.numpy()
