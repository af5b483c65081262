"""What today's textbooks use of Keras 3: its ops, variables, and further layers and metrics."""

import numpy as np
from kit import data, raised, tolerance

X, IMAGES, STEPS = data(4, 3), data(2, 5, 5, 4), data(2, 4, 3)
SCORES = data(12, 1, low=0.0, seed=3)
TRUTH = (data(12, 1, seed=4) + SCORES > 0.4).astype(np.float32)
CLASSES, LABELS = data(6, 4, low=0.0, seed=5), np.array([0, 3, 1, 2, 2, 0])
IDS = np.array([[1, 2, 0, 0], [3, 4, 2, 0]], np.int32)


def _arrays(tf, values):
    return tf.nest.map_structure(np.asarray, values)


def _filled(tf, layer, *inputs, **options):
    """What a layer gives once it has known weights."""
    layer(*inputs, **options)
    layer.set_weights([data(*w.shape, seed=i + 7) for i, w in enumerate(layer.get_weights())])
    return _arrays(tf, layer(*inputs, **options))


def _measured(tf, metrics, *batch):
    for metric in metrics:
        metric.update_state(*batch)
        metric.update_state(*(part[:3] for part in batch))
    return [np.asarray(metric.result()) for metric in metrics]


def _descend(tf, optimizer):
    w = tf.keras.Variable([1.0, -2.0, 0.5])
    for step in range(5):
        optimizer.apply([tf.constant(data(3, seed=step) * 3 / (step + 1))], [w])
    return [w.numpy(), [v.numpy() for v in optimizer.variables][2:]]


def a_dense_layer_written_by_hand_learns(tf):
    keras, ops = tf.keras, tf.keras.ops
    w, b = keras.Variable(data(3, 4)), keras.Variable("zeros", shape=(4,))
    for _ in range(3):
        with tf.GradientTape() as tape:
            guesses = ops.softmax(ops.matmul(X, w) + b)
            loss = ops.mean(ops.sparse_categorical_crossentropy(LABELS[:4], guesses))
        for variable, g in zip([w, b], tape.gradient(loss, [w, b])):
            variable.assign(variable - 0.5 * g)
    return _arrays(tf, [w.value, b.numpy(), ops.argmax(guesses, axis=1)])


def ops_mix_dtypes_as_numpy_does(tf):
    ops, whole = tf.keras.ops, np.int32([1, 2, 7])
    found = [ops.add(whole, 0.5), ops.multiply(whole, X), ops.divide(whole, 2), ops.sqrt(whole)]
    found += [ops.mean(whole), ops.sum(X > 0), ops.power(whole, 2), ops.maximum(X, 0)]
    return _arrays(tf, [*found, ops.where(X > 0, 1, X), ops.mod(whole, 2), ops.not_equal(whole, 2)])


def ops_make_tensors(tf):
    ops = tf.keras.ops
    found = [ops.zeros((2,)), ops.ones((1, 2), "int32"), ops.full((2,), 3), ops.arange(3)]
    found += [ops.arange(1, 2, 0.25), ops.eye(2, 3, 1), ops.tri(3), ops.one_hot([1, 0], 3)]
    return _arrays(
        tf, [*found, ops.array([1, 2], "float32"), ops.zeros_like(X), ops.cast(X, "int32")]
    )


def ops_move_numbers(tf):
    ops = tf.keras.ops
    found = [
        ops.reshape(X, (-1, 2)),
        ops.transpose(STEPS),
        ops.swapaxes(STEPS, 1, 2),
        ops.flip(X, 0),
    ]
    found += [
        ops.expand_dims(X, (0, -1)),
        ops.squeeze(X[None]),
        ops.tile(X, (2, 1, 1)),
        ops.roll(X, 1),
    ]
    found += [ops.concatenate([X, X], 1), ops.stack([X, X], -1), ops.repeat(X, 2, 0), ops.tril(X)]
    found += [ops.pad(X, ((1, 0), (0, 2))), ops.take(X, [-1, 0], 1), ops.triu(X, 1), ops.sort(X)]
    found += [
        ops.take_along_axis(X, ops.argsort(X, 0)[:2], 0),
        *ops.split(X, [1, 3]),
        *ops.top_k(X, 2),
    ]
    return [_arrays(tf, found), list(ops.shape(X))]


def ops_compute(tf):
    ops = tf.keras.ops
    found = [ops.dot(STEPS, X.T), ops.matmul(X, X[0]), ops.einsum("bij,kj->bik", STEPS, X)]
    found += [ops.std(X, 0), ops.var(X), ops.max(X, 1, True), ops.cumsum(X), ops.logsumexp(X, 1)]
    found += [
        ops.clip(X, -0.5, 0.2),
        ops.round(X, 1),
        ops.norm(X),
        ops.normalize(X),
        ops.outer(X[0], X[1]),
    ]
    found += [
        ops.binary_crossentropy(TRUTH, SCORES),
        ops.any(X > 0.5, 1),
        ops.argmin(X),
        ops.gelu(X),
    ]
    found += [ops.conv(IMAGES, data(2, 2, 4, 1), 2, "same"), ops.max_pool(IMAGES, 2)]
    return _arrays(tf, [*found, ops.fori_loop(0, 3, lambda i, total: total + X, X)])


def ops_and_activations_take_symbolic_tensors(tf):
    keras, ops = tf.keras, tf.keras.ops
    x = keras.Input((4, 3))
    y = ops.concatenate([ops.mean(x, axis=1), keras.activations.relu(x[:, 0])], axis=-1)
    y = ops.where(y > 0.1, ops.exp(y), keras.activations.elu(y, 0.5))
    model = keras.Model(x, keras.layers.Dense(1, name="out")(ops.reshape(y, (-1, 2, 3))))
    return [_filled(tf, model, STEPS), list(model.output_names)]


def the_backend_makes_constants_and_transposes(tf):
    K = tf.keras.backend
    return _arrays(tf, [K.transpose(K.constant([[1, 2, 3]])), K.constant(2, "int32", (2,))])


@tolerance(1e-4)
def optimizers_step_and_keep_their_state_in_order(tf):
    o = tf.keras.optimizers
    kinds = [o.Nadam(0.1), o.Adam(0.1, amsgrad=True), o.Adamax(0.1, 0.9, 0.99, 1e-7, 0.5)]
    kinds += [o.RMSprop(0.1, centered=True), o.RMSprop(0.1, momentum=0.5), o.Adadelta(1.0)]
    return [_descend(tf, optimizer) for optimizer in kinds]


def cosine_decay_warms_up(tf):
    make = tf.keras.optimizers.schedules.CosineDecay
    rates = [make(0.1, 4, 0.25, warmup_target=1.0, warmup_steps=2), make(0.1, 4, warmup_steps=2)]
    return [[float(rate(step)) for step in range(8)] for rate in rates]


def more_activations(tf):
    keras, layers = tf.keras, tf.keras.layers
    found = [
        _filled(tf, layer, X)
        for layer in (layers.PReLU(), layers.ELU(0.5), layers.ReLU(0.6, 0.1, 0.2))
    ]
    found += [keras.activations.mish(X), keras.activations.hard_silu(X)]
    names = [keras.activations.serialize(keras.activations.get(name)) for name in ("relu", None)]
    return [_arrays(tf, [*found, layers.Softmax()(X, mask=X > 0)]), names]


def more_convolutions(tf):
    layers = tf.keras.layers
    kinds = [layers.SeparableConv2D(3, 2, 2, "same", depth_multiplier=2), layers.DepthwiseConv2D(3)]
    kinds += [layers.Conv2D(2, 2, groups=2), layers.Conv2DTranspose(1, 3, 2, "valid", 1)]
    kinds += [layers.Conv2DTranspose(1, 3, 2, "same", 0), layers.Flatten("channels_last")]
    along = [layers.ZeroPadding1D((1, 2)), layers.Cropping1D((1, 0)), layers.UpSampling1D()]
    return [_filled(tf, k, IMAGES) for k in kinds] + [_filled(tf, k, STEPS) for k in along]


def attention_with_masks(tf):
    layers = tf.keras.layers
    inputs, mask = (
        [STEPS, data(2, 4, 3, seed=2)],
        [tf.constant(IDS > 0), tf.constant(IDS[::-1] > 0)],
    )
    kinds = [layers.Attention(True), layers.Attention(True, "concat"), layers.AdditiveAttention()]
    return [
        list(
            _filled(
                tf, kind, inputs, mask=mask, use_causal_mask=causal, return_attention_scores=True
            )
        )
        for kind in kinds
        for causal in (False, True)
    ]


def multi_head_attention_takes_the_masks_of_its_inputs(tf):
    words = tf.keras.layers.Embedding(5, 3, mask_zero=True, weights=[data(5, 3)])
    layer = tf.keras.layers.MultiHeadAttention(2, 2)
    return [_filled(tf, layer, STEPS, STEPS), layer(words(IDS), words(IDS[::-1])).numpy()]


def a_recurrent_layer_may_give_zeros_for_padding(tf):
    layers, mask = tf.keras.layers, tf.constant(IDS > 0)
    kinds = [
        layers.SimpleRNN(2, return_sequences=every, zero_output_for_mask=True)
        for every in (True, False)
    ]
    return [_filled(tf, kind, STEPS, mask=mask) for kind in kinds]


def lambda_passes_training_and_the_mask(tf):
    layers = tf.keras.layers
    scale = layers.Lambda(lambda x, training=False: x * (2.0 if training else 1.0))
    count = layers.Lambda(lambda x, mask=None: tf.reduce_sum(tf.cast(mask, "int32"), 1))
    words = layers.Embedding(5, 3, mask_zero=True)(IDS)
    return _arrays(tf, [scale(X), scale(X, training=True), count(words)])


def noise_keeps_the_mean_and_variance_that_it_promises(tf):
    layers, x = (
        tf.keras.layers,
        np.random.RandomState(0).normal(size=(400, 5, 100)).astype("float32"),
    )
    alpha = layers.AlphaDropout(0.3, seed=1)(x, training=True).numpy()
    gaussian = layers.GaussianDropout(0.5, seed=1)(np.ones_like(x), training=True).numpy()
    spatial = layers.SpatialDropout1D(0.5, seed=1)(np.ones_like(x), training=True).numpy()
    moments = [
        round(float(m), 1) + 0.0 for y in (alpha, gaussian, spatial) for m in (y.mean(), y.var())
    ]
    return [
        moments,
        bool((spatial == spatial[:, :1]).all()),
        bool((layers.AlphaDropout(0.3)(x) == x).numpy().all()),
    ]


def metrics_of_yes_and_no(tf):
    m = tf.keras.metrics
    kinds = [
        m.AUC(),
        m.AUC(20, "PR"),
        m.AUC(10, summation_method="minoring"),
        m.AUC(from_logits=True),
    ]
    kinds += [
        m.Precision([0.2, 0.6]),
        m.Recall(0.3),
        m.TruePositives(),
        m.FalseNegatives(),
        m.TrueNegatives(),
    ]
    found = _measured(tf, kinds, TRUTH, SCORES, data(12, 1, low=0.5))
    return [found, [variable.numpy() for variable in kinds[4].variables]]


def metrics_of_classes(tf):
    m, one_hot = tf.keras.metrics, np.eye(4, dtype=np.float32)[LABELS]
    kinds = [m.F1Score(), m.F1Score("macro"), m.F1Score("micro", 0.5), m.F1Score("weighted")]
    kinds += [m.Precision(None, 2), m.Recall(0.3, None, 2), m.TopKCategoricalAccuracy(2)]
    sparse = [m.SparseTopKCategoricalAccuracy(2), m.MeanIoU(4, sparse_y_pred=False)]
    return _measured(tf, kinds, one_hot, CLASSES) + _measured(tf, sparse, LABELS, CLASSES)


def a_metric_is_updated_without_state(tf):
    metric = tf.keras.metrics.SparseCategoricalAccuracy()
    values = metric.stateless_update_state(metric.variables, LABELS, CLASSES)
    found = [
        values,
        metric.stateless_result(values),
        metric.result(),
        metric.stateless_reset_state(),
    ]
    return _arrays(tf, found)


def more_losses(tf):
    losses, guesses = tf.keras.losses, CLASSES / CLASSES.sum(1, keepdims=True)
    found = [
        losses.CosineSimilarity()(X, X[::-1]),
        losses.MeanSquaredLogarithmicError()(TRUTH, SCORES),
    ]
    return _arrays(
        tf, [*found, losses.SparseCategoricalCrossentropy(ignore_class=2)(LABELS, guesses)]
    )


def a_clone_has_the_wiring_and_not_the_weights(tf):
    keras = tf.keras
    x, shared = keras.Input((3,)), keras.layers.Dense(3, "relu")
    model = keras.Model(x, keras.layers.Dense(1)(shared(shared(x))))
    before, clone = _filled(tf, model, X), keras.models.clone_model(model)
    differs = bool((clone(X).numpy() != before).any())
    clone.set_weights(model.get_weights())

    def wider(layer):
        return type(layer).from_config({**layer.get_config(), "activation": "tanh"})

    changed = keras.models.clone_model(model, clone_function=wider)
    again = keras.models.model_from_json(model.to_json())
    return [differs, clone(X).numpy(), _filled(tf, changed, X), _filled(tf, again, X)]


def a_config_is_plain_data(tf):
    config = tf.keras.layers.Conv2D(2, 3, activation="relu", kernel_regularizer="l2").get_config()
    plain = [
        config[key] for key in ("filters", "kernel_size", "activation", "use_bias", "trainable")
    ]
    return [
        plain,
        config["kernel_regularizer"]["class_name"],
        config["bias_initializer"]["class_name"],
    ]


def arguments_in_the_order_of_keras(tf):
    keras = tf.keras
    frozen = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)], False)
    weight = keras.layers.Layer().add_weight((2,), "ones", "int32", trainable=False)
    count = keras.metrics.Metric("float32", "count").add_variable((2,), "ones")
    x = keras.Input((3,))
    model = keras.Model(x, [keras.layers.Dense(1, name=name)(x) for name in "ab"])
    _filled(tf, model, X)
    model.compile("sgd", ["mse", "mae"], [2.0, 0.5], [["mae"], ["mse"]])
    logs = model.evaluate(X, [X[:, :1], X[:, 1:2]], verbose=0, return_dict=True)
    return [frozen.trainable, weight.numpy(), weight.trainable, count.numpy(), logs]


def validation_runs_after_the_listed_epochs(tf):
    model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(3)])
    model.compile("sgd", lambda y, guess: tf.square(y - guess))
    labels = np.ones((4, 3), np.int64)
    history = model.fit(
        X, labels, epochs=4, validation_data=(X, X.astype(float)), validation_freq=[1, 3], verbose=0
    )
    return [len(history.history["val_loss"]), raised(lambda: tf.keras.Variable("ones"))]


def random_numbers_follow_their_seeds_and_distributions(tf):
    random = tf.keras.random
    first, second = random.SeedGenerator(7), random.SeedGenerator(7)
    draws = [
        random.normal((2,), seed=seed).numpy().tolist() for seed in (1, 1, first, first, second)
    ]
    traced = tf.function(lambda: random.uniform((2,), seed=first))
    samples = [random.normal((40000,), 1.0, 2.0, seed=1), random.uniform((40000,), 1, 3, seed=2)]
    samples += [random.truncated_normal((40000,), seed=3), random.randint((40000,), 2, 5, seed=4)]
    samples += [
        random.categorical(np.log([[0.2, 0.8]]), 40000, seed=5),
        random.dropout(tf.ones(40000), 0.5, seed=6),
    ]
    return [
        [draws[0] == draws[1], draws[2] == draws[3], draws[2] == draws[4]],
        bool((traced() == traced()).numpy().any()),
        [[round(float(f(x.numpy())), 1) + 0.0 for f in (np.mean, np.std)] for x in samples],
        sorted(random.shuffle(tf.range(5), seed=1).numpy().tolist()),
    ]
