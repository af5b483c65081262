"""Keras's layers for features, text and images, as textbooks use them."""

import numpy as np
from kit import data, plain, tolerance

REVIEWS = ["To be, or NOT to be!", "That is the question.", "Be quick, be the best", ""]
IMAGES = data(2, 5, 6, 1, low=0, high=255)


def normalization_adapts_to_arrays_and_datasets(tf):
    x, layers = data(20, 3) * [1, 10, 0] + [5, 0, 2], tf.keras.layers
    x = x.astype(np.float32)
    made = [
        layers.Normalization(),
        layers.Normalization(axis=None),
        layers.Normalization(invert=True),
    ]
    for layer, given in zip(made, [tf.data.Dataset.from_tensor_slices(x).batch(7), x, x]):
        layer.adapt(given)
    fixed = layers.Normalization(mean=[1.0, 2.0, 3.0], variance=[4.0, 1.0, 9.0])
    return plain(
        [[layer(x[:2]) for layer in [*made, fixed]], made[0].mean, made[0].get_weights()[:2]]
    )


def numbers_fall_into_bins(tf):
    ages, layers = data(40, 1, low=0, high=90), tf.keras.layers
    adapted = layers.Discretization(num_bins=3)
    adapted.adapt(ages)
    given = layers.Discretization([18.0, 50.0], output_mode="one_hot")
    return plain(
        [
            np.float32(adapted.bin_boundaries),
            adapted(ages[:6]),
            given(np.float32([[10], [18], [93]])),
        ]
    )


def categories_are_encoded(tf):
    make, rows = tf.keras.layers.CategoryEncoding, np.array([[0, 2, 2], [1, 1, 1]])
    return plain(
        [
            [make(4, mode)(rows) for mode in ("one_hot", "multi_hot", "count")],
            [
                make(3, "one_hot")(rows[:, :1]),
                make(3)(rows[0]),
                make(3, "count")(rows, count_weights=data(2, 3)),
            ],
        ]
    )


def cities_are_looked_up(tf):
    make, cities, asked = (
        tf.keras.layers.StringLookup,
        ["Oslo", "Rome", "Rome", "Bern"],
        [["Rome"], ["Lima"], ["Oslo"], ["Kyiv"]],
    )
    found = []
    for options in [
        {},
        {"num_oov_indices": 3},
        {"output_mode": "one_hot"},
        {"max_tokens": 3, "mask_token": ""},
        {"output_mode": "multi_hot", "mask_token": "Lima"},
    ]:
        layer = make(**options)
        layer.adapt(cities)
        found.append(
            [
                list(map(str, layer.get_vocabulary())),
                layer.vocabulary_size(),
                layer(tf.constant(asked)),
            ]
        )
    return plain([found, make(vocabulary=["a", "b"], invert=True)([2, 0, 1, 9])])


def integers_are_looked_up(tf):
    layer = tf.keras.layers.IntegerLookup(num_oov_indices=2)
    layer.adapt(tf.data.Dataset.from_tensor_slices([7, 30, 30, 4]).batch(3))
    counts = tf.keras.layers.IntegerLookup(vocabulary=[12, 36], output_mode="count")
    return plain(
        [list(map(int, layer.get_vocabulary())), layer([[30, 5], [6, 4]]), counts([[12, 12, 9]])]
    )


def hashing_needs_no_vocabulary(tf):
    make = tf.keras.layers.Hashing
    return plain(
        [
            make(10)([["Oslo"], ["Rome"]]),
            make(5, mask_value="")(["a", "", "b"]),
            make(4, output_mode="one_hot")(np.array([1, 22])),
        ]
    )


def texts_are_vectorized(tf):
    found = []
    for options in [
        {},
        {"max_tokens": 5, "output_sequence_length": 4},
        {"output_mode": "multi_hot", "ngrams": 2, "max_tokens": 8},
        {"output_mode": "count", "max_tokens": 14, "pad_to_max_tokens": True},
        {"output_mode": "tf_idf"},
        {"split": "character", "standardize": "lower"},
        {"standardize": lambda x: tf.strings.regex_replace(x, "e", "E"), "split": tf.strings.split},
    ]:
        layer = tf.keras.layers.TextVectorization(**options)
        layer.adapt(tf.data.Dataset.from_tensor_slices(REVIEWS).batch(3))
        found.append(
            [
                list(map(str, layer.get_vocabulary())),
                layer(["be the ONE, to be", "is"]),
                layer("to be"),
                layer(tf.constant([["or not"]])),
            ]
        )
    return plain(found)


@tolerance(1e-4)
def a_model_trains_on_raw_text(tf):
    keras, labels = tf.keras, np.float32([1, 0, 1, 0])
    words = keras.layers.TextVectorization(output_sequence_length=5)
    words.adapt(REVIEWS)
    size = words.vocabulary_size()
    model = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            words,
            keras.layers.Embedding(size, 2),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.set_weights([data(*w.shape) for w in model.get_weights()])
    model.compile("sgd", "binary_crossentropy")
    pairs = tf.data.Dataset.from_tensor_slices((REVIEWS, labels)).batch(2)
    losses = model.fit(pairs, epochs=2, verbose=0, shuffle=False).history["loss"]
    return plain(
        [losses, model.predict(tf.constant(REVIEWS), verbose=0), pairs.map(lambda x, y: words(x))]
    )


@tolerance(1e-4)
def images_are_resized_and_cropped(tf):
    layers = tf.keras.layers
    made = [
        layers.Resizing(3, 4),
        layers.Resizing(2, 4, crop_to_aspect_ratio=True),
        layers.Resizing(7, 2, "nearest"),
        layers.CenterCrop(2, 3),
        layers.CenterCrop(8, 4),
    ]
    return plain([[layer(IMAGES) for layer in made], made[3](IMAGES[0])])


@tolerance(1e-4, 1e-2)
def a_fixed_factor_shows_what_each_random_layer_does(tf):
    layers = tf.keras.layers
    made = [
        *[layers.RandomRotation((0.1, 0.1), mode) for mode in ("reflect", "constant", "nearest")],
        layers.RandomRotation((0.07, 0.07), interpolation="nearest"),
        layers.RandomTranslation((0.3, 0.3), (-0.2, -0.2)),
        layers.RandomZoom((0.3, 0.3)),
        layers.RandomZoom((-0.2, -0.2), (0.4, 0.4)),
        layers.RandomBrightness((0.2, 0.2)),
    ]
    return plain([layer(IMAGES, training=True) for layer in made])


def random_layers_change_each_image_and_rest_outside_training(tf):
    layers, many = tf.keras.layers, np.repeat(IMAGES[:1] / 4 + 90, 64, 0)
    found = []
    for layer in (
        layers.RandomFlip("vertical"),
        layers.RandomFlip("horizontal"),
        layers.RandomContrast(0.5),
        layers.RandomRotation(0.2),
    ):
        model = tf.keras.Sequential([tf.keras.Input(many.shape[1:]), layer])
        kinds = len(np.unique(model(many, training=True).numpy(), axis=0))
        found.append([min(kinds, 9), bool(np.array_equal(model.predict(many, verbose=0), many))])
    return [found, layers.RandomCrop(2, 3)(many).shape.as_list()]
