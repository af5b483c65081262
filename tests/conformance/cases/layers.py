"""tf.keras: layers, models, losses, metrics, optimizers and the training loop."""

import os
import tempfile

import numpy as np
from kit import data, raised, tolerance


def _fill(layer, seed=10):
    """Give a built layer or model known weights."""
    layer.set_weights([data(*w.shape, seed=seed + i) for i, w in enumerate(layer.get_weights())])
    return layer


def _arrays(tf, values):
    return [tf.convert_to_tensor(value).numpy() for value in values]


def _forward_and_back(tf, layer, *inputs, **options):
    """With known weights: a layer's outputs, and the gradients for its float inputs and its weights."""
    inputs = [tf.constant(x) for x in inputs]
    layer(*inputs, **options)
    _fill(layer)
    sources = [x for x in inputs if x.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = tf.nest.flatten(layer(*inputs, **options))
        loss = sum(tf.reduce_sum(y * data(*y.shape, seed=5)) for y in outputs)
    gradients = tape.gradient(loss, sources + layer.trainable_weights)
    return {"outputs": _arrays(tf, outputs), "gradients": _arrays(tf, gradients)}


def _network(tf, outputs=1, activation=None, **options):
    """Three inputs and one hidden layer, with known weights."""
    keras = tf.keras
    hidden = keras.layers.Dense(4, activation="tanh", **options)
    return _fill(
        keras.Sequential(
            [keras.Input((3,)), hidden, keras.layers.Dense(outputs, activation=activation)]
        )
    )


def _descend(tf, optimizer, steps=4):
    """Two variables after each step of `optimizer` on a fixed loss."""
    w, b, values = tf.Variable(data(3, 2)), tf.Variable(data(2, seed=1)), []
    for _ in range(steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(data(5, 3, seed=2) @ w + b - data(5, 2, seed=3)))
        optimizer.apply_gradients(zip(tape.gradient(loss, [w, b]), [w, b]))
        values.append([w.numpy(), b.numpy()])
    return values


def _names(items):
    return [item.name for item in items]


def _scale_class(tf):
    class ScaleAndCount(tf.keras.layers.Layer):
        builds = 0

        def build(self, input_shape):
            self.builds += 1
            self.calls = self.add_weight(
                name="calls", shape=(), initializer="zeros", trainable=False
            )
            self.scale = self.add_weight(name="scale", shape=(input_shape[-1],), initializer="ones")

        def call(self, x):
            self.calls.assign_add(1.0)
            return x * self.scale

    return ScaleAndCount


# The layer protocol


def a_layer_builds_once_on_its_first_call(tf):
    layer = _scale_class(tf)()
    before = [layer.built, len(layer.weights)]
    outputs = [layer(data(2, 3)).numpy(), layer(tf.ones([1, 3])).numpy()]
    return [before, layer.built, layer.builds, outputs, layer.calls.numpy(), layer.count_params()]


def weights_list_the_trainable_before_the_others(tf):
    layer = _scale_class(tf)()
    layer(data(2, 3))
    layer.set_weights([np.float32([1, 2, 3]), np.float32(7)])
    return {
        "names": [
            _names(layer.weights),
            _names(layer.trainable_weights),
            _names(layer.non_trainable_weights),
        ],
        "values": [layer.get_weights(), layer.scale.numpy()],
        "too few": raised(lambda: layer.set_weights([np.zeros(3)])),
        "wrong shape": raised(lambda: layer.set_weights([np.zeros(4), np.zeros(())])),
    }


def a_model_lists_its_weights_layer_by_layer(tf):
    model = tf.keras.Sequential(
        [tf.keras.Input((3,)), _scale_class(tf)(), tf.keras.layers.Dense(2)]
    )
    return [
        _names(model.weights),
        _names(model.trainable_weights),
        [list(w.shape) for w in model.get_weights()],
    ]


def nested_layers_are_found_in_attributes_lists_and_dicts(tf):
    layers = tf.keras.layers

    class Block(layers.Layer):
        def __init__(self):
            super().__init__()
            self.first = layers.Dense(2)
            self.middle = [layers.Dense(3), layers.Dense(4, use_bias=False)]
            self.heads = {"out": layers.Dense(1)}
            self.alias = self.first

        def call(self, x):
            return self.heads["out"](self.middle[1](self.middle[0](self.first(x))))

    block = Block()
    return [
        _forward_and_back(tf, block, data(2, 5)),
        [list(w.shape) for w in block.weights],
        block.count_params(),
    ]


def freezing_reaches_nested_layers(tf):
    layers = tf.keras.layers
    inner = tf.keras.Sequential([layers.Dense(2), layers.BatchNormalization()])
    model = tf.keras.Sequential([tf.keras.Input((3,)), inner, layers.Dense(1)])

    def state():
        return [
            _names(model.trainable_weights),
            _names(model.non_trainable_weights),
            inner.layers[0].trainable,
        ]

    states = [state()]
    inner.trainable = False
    states.append(state())
    inner.trainable = True
    return [states + [state()], model.count_params()]


def default_names_are_snake_case_and_unique(tf):
    layers = tf.keras.layers
    made = [
        layers.Dense(1),
        layers.Dense(1, name="head"),
        layers.Dense(1),
        layers.Conv2D(1, 1),
        layers.MaxPooling2D(),
        layers.LSTM(1),
        layers.BatchNormalization(),
        _scale_class(tf)(),
        tf.keras.Sequential(),
    ]
    tf.keras.backend.clear_session()
    return _names(made + [layers.Dense(1)])


def the_training_flag_reaches_nested_layers(tf):
    class Probe(tf.keras.layers.Layer):
        def call(self, x, training=False):
            return x + (1.0 if training else 0.0)

    class Outer(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = tf.keras.Sequential([Probe(), Probe()])

        def call(self, x):
            return self.inner(x)

    model, x = Outer(), np.zeros((1, 1), np.float32)
    return [
        model(x).numpy(),
        model(x, training=True).numpy(),
        model(x).numpy(),
        model.predict(x, verbose=0),
    ]


def default_initializers_have_the_right_statistics(tf):
    dense, lstm = tf.keras.layers.Dense(60), tf.keras.layers.LSTM(2)
    dense(tf.zeros([1, 90]))
    lstm(tf.zeros([1, 1, 3]))
    (kernel, bias), (_, recurrent, gate_bias) = dense.get_weights(), lstm.get_weights()
    return {
        "glorot uniform": [
            0.19 < np.abs(kernel).max() <= 0.2001,
            abs(kernel.std() - 0.2 / 3**0.5) < 0.01,
        ],
        "zero bias": not bias.any(),
        "orthogonal": np.allclose(recurrent @ recurrent.T, np.eye(2), atol=1e-4),
        "forget gate": gate_bias,
    }


# Built-in layers


def dense_acts_on_the_last_axis_and_casts_its_input(tf):
    dense = tf.keras.layers.Dense
    layer = dense(2, activation="relu")
    return [
        _forward_and_back(tf, layer, data(4, 3, low=-4.0, high=4.0)),
        _forward_and_back(tf, dense(2, activation=tf.tanh, use_bias=False), data(2, 2, 3)),
        layer(data(4, 3, dtype=np.float64, low=-4.0, high=4.0)).numpy(),
        raised(lambda: layer(data(4, 5))),
    ]


@tolerance(1e-4, 1e-5)
def conv2d_with_strides_and_both_paddings(tf):
    conv, x = tf.keras.layers.Conv2D, data(2, 5, 4, 2)
    variants = [
        conv(2, 3),
        conv(3, (2, 3), strides=2, padding="same", activation="relu"),
        conv(1, 1, use_bias=False),
    ]
    return [_forward_and_back(tf, layer, x) for layer in variants]


def pooling_strides_default_to_the_window(tf):
    layers = tf.keras.layers
    variants = [
        layers.MaxPooling2D(),
        layers.MaxPooling2D(3, strides=2, padding="same"),
        layers.AveragePooling2D(2),
        layers.AveragePooling2D(2, padding="same"),
        layers.GlobalAveragePooling2D(),
        layers.GlobalMaxPooling2D(),
    ]
    return [_forward_and_back(tf, layer, data(1, 5, 4, 2)) for layer in variants]


def padding_cropping_upsampling_and_reshaping(tf):
    layers = tf.keras.layers
    variants = [
        layers.ZeroPadding2D(),
        layers.ZeroPadding2D((0, 2)),
        layers.ZeroPadding2D(((1, 0), (0, 2))),
        layers.Cropping2D((1, 0)),
        layers.Cropping2D(((0, 1), (1, 0))),
        layers.UpSampling2D(),
        layers.UpSampling2D((1, 3)),
        layers.Flatten(),
        layers.Reshape((-1, 4)),
    ]
    return [_forward_and_back(tf, layer, data(1, 3, 2, 2)) for layer in variants]


def dropout_rescales_what_it_keeps_and_only_in_training(tf):
    layer, x = tf.keras.layers.Dropout(0.2), tf.Variable(tf.ones([100, 100]))
    with tf.GradientTape() as tape:
        y = layer(x * 1, training=True)
    return {
        "values": np.unique(y.numpy()),
        "dropped share": abs(np.mean(y.numpy() == 0) - 0.2) < 0.03,
        "same mask backwards": np.allclose(tape.gradient(y, x), y),
        "new mask each call": not np.array_equal(layer(x * 1, training=True), y),
        "inference": np.array_equal(layer(x * 1), x.numpy()),
    }


@tolerance(1e-4, 1e-5)
def batch_normalization_moves_its_statistics_only_in_training(tf):
    layer, history = tf.keras.layers.BatchNormalization(momentum=0.8), []
    for seed, training in enumerate([False, True, True, False]):
        y = layer(data(4, 3, seed=seed, high=3.0), training=training)
        history.append([y.numpy(), layer.moving_mean.numpy(), layer.moving_variance.numpy()])
    layer.trainable = False
    frozen = layer(data(4, 3), training=True).numpy()
    return [history, frozen, layer.get_weights(), _names(layer.weights)]


@tolerance(1e-4, 1e-5)
def batch_normalization_differentiates_through_the_batch_statistics(tf):
    layer = tf.keras.layers.BatchNormalization()
    return [_forward_and_back(tf, layer, data(2, 2, 2, 3), training=True), layer.get_weights()]


@tolerance(1e-4, 1e-5)
def layer_normalization_over_one_or_more_axes(tf):
    norm = tf.keras.layers.LayerNormalization
    variants = [norm(), norm(axis=[1, 2], epsilon=0.1), norm(center=False)]
    return [_forward_and_back(tf, layer, data(2, 2, 4)) for layer in variants]


def embedding_sums_the_gradients_of_repeated_ids(tf):
    return _forward_and_back(tf, tf.keras.layers.Embedding(5, 2), np.int32([[0, 3, 3], [4, 0, 3]]))


@tolerance(1e-4, 1e-5)
def simple_rnn_forwards_and_backwards(tf):
    rnn = tf.keras.layers.SimpleRNN
    variants = [rnn(2), rnn(2, activation="relu", return_sequences=True, go_backwards=True)]
    return [_forward_and_back(tf, layer, data(2, 4, 3)) for layer in variants]


@tolerance(1e-4, 1e-5)
def lstm_returns_its_sequence_and_both_states(tf):
    layer = tf.keras.layers.LSTM(2, return_sequences=True, return_state=True)
    state = [tf.constant(data(2, 2, seed=1)), tf.constant(data(2, 2, seed=2))]
    return [
        _forward_and_back(tf, layer, data(2, 4, 3)),
        _arrays(tf, layer(data(2, 4, 3), initial_state=state)),
    ]


@tolerance(1e-4, 1e-5)
def gru_has_two_bias_rows(tf):
    layer = tf.keras.layers.GRU(2, return_sequences=True, return_state=True)
    return [_forward_and_back(tf, layer, data(2, 4, 3)), [list(w.shape) for w in layer.weights]]


@tolerance(1e-4, 1e-5)
def attention_between_sequences_of_different_lengths(tf):
    layer = tf.keras.layers.MultiHeadAttention(num_heads=2, key_dim=3, value_dim=2)
    result = _forward_and_back(
        tf, layer, data(2, 3, 4), data(2, 2, 5, seed=1), return_attention_scores=True
    )
    return [result, [list(w.shape) for w in layer.weights]]


@tolerance(1e-4, 1e-5)
def attention_with_a_causal_or_an_explicit_mask(tf):
    layer, x = tf.keras.layers.MultiHeadAttention(num_heads=2, key_dim=2), data(1, 3, 4)
    mask = tf.constant([[[True, False, True], [False, True, False], [True, True, True]]])
    return [
        _forward_and_back(tf, layer, x, x, use_causal_mask=True),
        layer(x, x, attention_mask=mask).numpy(),
    ]


# Models


def sequential_builds_when_it_learns_its_input_shape(tf):
    model = tf.keras.Sequential([tf.keras.layers.Dense(4, name="hidden")], name="net")
    model.add(tf.keras.layers.Activation("relu"))
    model.add(tf.keras.layers.Dense(2, activation="softmax"))
    before = [model.built, len(model.weights), raised(model.count_params)]
    result = _forward_and_back(tf, model, data(2, 3))
    return [
        before,
        result,
        _names(model.layers),
        model.get_layer("hidden").count_params(),
        model.count_params(),
    ]


def symbolic_shapes_flow_through_layers(tf):
    layers, shapes = tf.keras.layers, []
    x = image = tf.keras.Input((9, 8, 3))
    for layer in (
        layers.ZeroPadding2D(1),
        layers.Conv2D(4, 3, strides=2),
        layers.MaxPooling2D(padding="same"),
        layers.UpSampling2D(),
        layers.Cropping2D(1),
        layers.Flatten(),
        layers.Dense(5),
    ):
        x = layer(x)
        shapes.append(list(x.shape))
    model = tf.keras.Model(image, x)
    sequence = layers.GRU(3, return_sequences=True)(
        layers.Embedding(7, 2)(tf.keras.Input((None,), dtype="int32"))
    )
    return [
        shapes,
        model.input_shape,
        model.output_shape,
        model.count_params(),
        list(sequence.shape),
    ]


def a_functional_model_shares_a_layer_between_two_inputs(tf):
    keras = tf.keras
    left, right, shared = (
        keras.Input((3,)),
        keras.Input((3,)),
        keras.layers.Dense(2, activation="tanh"),
    )
    a, b = shared(left), shared(right)
    score = keras.layers.Dense(1)(keras.layers.Concatenate()([a, b]))
    model = _fill(keras.Model([left, right], [score, keras.layers.Add()([a, b])]))
    with tf.GradientTape() as tape:
        outputs = model([data(4, 3), data(4, 3, seed=1)])
    return [
        _arrays(tf, outputs),
        _arrays(tf, tape.gradient(outputs, model.trainable_weights)),
        model.count_params(),
    ]


def a_second_model_can_expose_an_inner_layer(tf):
    keras = tf.keras
    inputs = keras.Input((3,))
    hidden = keras.layers.Dense(3, activation="tanh", name="hidden")(inputs)
    model = keras.Model(inputs, keras.layers.Dense(1)(hidden * 2 + inputs))
    features = keras.Model(inputs, model.get_layer("hidden").output)
    _fill(model)
    return [
        model(data(2, 3)).numpy(),
        features(data(2, 3)).numpy(),
        raised(lambda: model(data(2, 4))),
    ]


# Losses, metrics, regularizers and optimizers


def regression_losses_and_their_reductions(tf):
    losses, truth, guess = tf.keras.losses, data(3, 2), data(3, 2, seed=1, low=-3.0, high=3.0)
    return _arrays(
        tf,
        [
            losses.MeanSquaredError()(truth, guess),
            losses.MeanSquaredError(reduction="sum")(truth, guess),
            losses.MeanSquaredError(reduction="none")(truth, guess),
            losses.MeanSquaredError()(truth, guess, sample_weight=np.float32([2, 0, 5])),
            losses.MeanAbsoluteError()(truth, guess),
            losses.Huber(delta=0.5)(truth, guess),
        ],
    )


def crossentropies_from_logits_and_from_probabilities(tf):
    losses, labels, logits = (
        tf.keras.losses,
        np.int32([2, 0, 1]),
        tf.constant(data(3, 3, low=-4.0, high=4.0)),
    )
    one_hot, probabilities = (
        np.eye(3, dtype=np.float32)[labels],
        data(3, 3, seed=1, low=0.1, high=0.9),
    )
    return _arrays(
        tf,
        [
            losses.SparseCategoricalCrossentropy(from_logits=True)(labels, logits),
            losses.SparseCategoricalCrossentropy()(
                labels, probabilities / probabilities.sum(1, keepdims=True)
            ),
            losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1)(one_hot, logits),
            losses.CategoricalCrossentropy()(one_hot, probabilities),
            losses.CategoricalCrossentropy()(np.float32([[1, 0]]), np.float32([[0, 1]])),
            losses.BinaryCrossentropy(from_logits=True)(one_hot, logits * 30),
            losses.BinaryCrossentropy()(one_hot, probabilities),
        ],
    )


def metrics_accumulate_until_they_are_reset(tf):
    metrics, scores, labels = tf.keras.metrics, data(5, 3, low=0.0), np.int32([1, 2, 0, 1, 0])
    one_hot, results = np.eye(3, dtype=np.float32)[labels], {}
    for metric, columns in (
        (metrics.Mean(), [scores[:, 0]]),
        (metrics.MeanAbsoluteError(), [one_hot, scores]),
        (metrics.SparseCategoricalAccuracy(), [labels, scores]),
        (metrics.CategoricalAccuracy(), [one_hot, scores]),
        (metrics.BinaryAccuracy(), [one_hot, scores]),
    ):
        first = metric(*[column[:3] for column in columns]).numpy()
        metric.update_state(*[column[3:] for column in columns], sample_weight=np.float32([3, 1]))
        both = metric.result().numpy()
        metric.reset_state()
        results[metric.name] = [first, both, metric.result().numpy()]
    return results


def regularizers_and_add_loss_fill_the_losses_list(tf):
    class Penalty(tf.keras.layers.Layer):
        def call(self, x):
            self.add_loss(0.1 * tf.reduce_sum(x * x))
            return x

    regularizers = tf.keras.regularizers
    dense = tf.keras.layers.Dense(
        2, kernel_regularizer=regularizers.L2(0.5), bias_regularizer=regularizers.L1(0.1)
    )
    model = _fill(tf.keras.Sequential([tf.keras.Input((3,)), dense, Penalty()]))
    model(data(4, 3))
    with tf.GradientTape() as tape:
        model(data(2, 3, seed=1))
        total = tf.add_n(model.losses)
    both = regularizers.L1L2(l1=0.1, l2=0.2)(tf.constant(data(3)))
    return [
        sorted(_arrays(tf, model.losses)),
        _arrays(tf, tape.gradient(total, model.trainable_weights)),
        both.numpy(),
    ]


def sgd_plain_with_momentum_and_with_nesterov(tf):
    variants = [{}, {"momentum": 0.9}, {"momentum": 0.9, "nesterov": True}]
    return [_descend(tf, tf.keras.optimizers.SGD(0.2, **options)) for options in variants]


@tolerance(1e-4, 1e-5)
def adam_and_adamw(tf):
    optimizers = tf.keras.optimizers
    variants = [
        optimizers.Adam(),
        optimizers.Adam(0.1, beta_1=0.5, beta_2=0.9, epsilon=0.1),
        optimizers.AdamW(0.1),
        optimizers.AdamW(0.1, weight_decay=0.5),
    ]
    return [[_descend(tf, optimizer), int(optimizer.iterations.numpy())] for optimizer in variants]


def rmsprop_starts_its_mean_square_at_zero(tf):
    variants = [{}, {"rho": 0.5, "momentum": 0.8, "epsilon": 0.1}]
    return [_descend(tf, tf.keras.optimizers.RMSprop(0.05, **options)) for options in variants]


def optimizers_clip_gradients_and_follow_schedules(tf):
    optimizers = tf.keras.optimizers
    variants = [
        optimizers.SGD(0.5, clipvalue=0.03),
        optimizers.SGD(0.5, clipnorm=0.05),
        optimizers.SGD(0.5, global_clipnorm=0.05),
        optimizers.SGD(optimizers.schedules.ExponentialDecay(0.5, decay_steps=2, decay_rate=0.25)),
    ]
    return [
        [_descend(tf, optimizer, steps=3), float(optimizer.learning_rate)] for optimizer in variants
    ]


# Training


@tolerance(1e-4, 1e-5)
def fit_weighs_a_short_last_batch_by_its_size(tf):
    model, x, y = _network(tf), data(10, 3), data(10, 1, seed=1)
    model.compile(tf.keras.optimizers.SGD(0.1), loss="mse", metrics=["mae"])
    history = model.fit(x, y, batch_size=4, epochs=3, shuffle=False, verbose=0)
    return {
        "history": [history.history, history.epoch, int(model.optimizer.iterations.numpy())],
        "weights": model.get_weights(),
        "evaluate": model.evaluate(x, y, batch_size=3, verbose=0),
        "predict": model.predict(x, batch_size=4, verbose=0),
    }


@tolerance(1e-4, 1e-5)
def fit_a_classifier_with_validation_data(tf):
    model, x, labels = _network(tf, 3, "softmax"), data(12, 3), np.arange(12) % 3
    model.compile("adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    held = (x[8:], labels[8:])
    history = model.fit(
        x[:8], labels[:8], batch_size=4, epochs=2, validation_data=held, shuffle=False, verbose=0
    )
    return [history.history, model.evaluate(*held, verbose=0, return_dict=True)]


@tolerance(1e-4, 1e-5)
def fit_on_a_dataset_adds_penalties_and_skips_frozen_layers(tf):
    model = _network(tf, kernel_regularizer=tf.keras.regularizers.L2(0.1))
    model.layers[1].trainable = False
    dataset = tf.data.Dataset.from_tensor_slices((data(6, 3), data(6, 1, seed=1))).batch(2)
    model.compile(tf.keras.optimizers.SGD(0.2), loss=tf.keras.losses.Huber())
    history = model.fit(dataset, epochs=2, shuffle=False, verbose=0)
    return [history.history, model.get_weights(), model.evaluate(dataset, verbose=0)]


def callbacks_are_called_in_order(tf):
    events = []

    class Log(tf.keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            events.append(["begin", epoch])

        def on_train_batch_end(self, batch, logs=None):
            events.append(["batch", batch])

        def on_epoch_end(self, epoch, logs=None):
            events.append(["end", epoch, sorted(logs)])
            self.model.stop_training = epoch == 1

    model, x, y = _network(tf), data(8, 3), data(8, 1)
    uncompiled = raised(lambda: model.fit(x, y, verbose=0))
    model.compile("sgd", loss="mse")
    model.fit(
        x,
        y,
        batch_size=4,
        epochs=5,
        validation_split=0.25,
        callbacks=[Log()],
        shuffle=False,
        verbose=0,
    )
    return [uncompiled, events]


@tolerance(1e-4, 1e-5)
def early_stopping_waits_and_restores_the_best_weights(tf):
    model, x, y = _network(tf), data(8, 3), data(8, 1, seed=1)
    held = (x, (model.predict(x, verbose=0) + y) / 2)
    stopper = tf.keras.callbacks.EarlyStopping(patience=2, restore_best_weights=True)
    model.compile(tf.keras.optimizers.SGD(0.05), loss="mse")
    history = model.fit(
        x, y, epochs=30, validation_data=held, callbacks=[stopper], shuffle=False, verbose=0
    )
    return [history.history, stopper.stopped_epoch, model.evaluate(*held, verbose=0)]


@tolerance(1e-4, 1e-5)
def a_custom_loop_trains_a_model_inside_a_function(tf):
    model, optimizer = _network(tf, 3), tf.keras.optimizers.Adam(0.05)
    crossentropy, mean = (
        tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        tf.keras.metrics.Mean(),
    )

    @tf.function
    def step(x, labels):
        with tf.GradientTape() as tape:
            loss = crossentropy(labels, model(x, training=True))
        optimizer.apply_gradients(
            zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        )
        mean.update_state(loss)
        return loss

    losses = [step(data(4, 3, seed=i), np.int32([0, 1, 2, 1])).numpy() for i in range(4)]
    return [losses, mean.result().numpy(), model.get_weights()]


def saved_weights_load_into_a_model_of_the_same_shape(tf):
    def network(units):
        layers = tf.keras.layers
        return tf.keras.Sequential(
            [tf.keras.Input((3,)), layers.Dense(units), layers.BatchNormalization()]
        )

    saved, loaded = network(2), network(2)
    saved.set_weights([data(*w.shape, seed=i, low=0.5) for i, w in enumerate(saved.get_weights())])
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.weights.h5")
        saved.save_weights(path)
        loaded.load_weights(path)
        return [
            loaded.get_weights(),
            loaded(data(2, 3)).numpy(),
            raised(lambda: network(4).load_weights(path)),
        ]
