"""Faults that users of other engines have met in converted control flow and in tf.data.

Where the answer is clear and TensorFlow misses it, the case states that answer with `right`.
"""

import itertools

from kit import right

# tf.function


def int_and_float_cast_a_tensor_in_a_function(tf):
    @tf.function
    def bucket(x, count):
        return int(x * float(count))

    return bucket(tf.constant(0.7), tf.constant(4)).numpy()


def map_fn_converts_the_if_in_its_function(tf):
    def leak(x):
        if x > 0:
            return x
        return 0.25 * x

    return tf.function(lambda xs: tf.map_fn(leak, xs))(tf.constant([2.0, -4.0])).numpy()


def a_python_flag_set_under_a_tensor_condition_is_carried_round_the_loop(tf):
    @tf.function
    def gaps(values):
        opened, total = False, 0.0
        for value in values:
            if value > 0.5:
                total = total + value if opened else total - value
                opened = not opened
        return total

    return gaps(tf.constant([0.625, 0.125, 1.0, 0.75, 2.0])).numpy()


@right([2, 2, 2])
def closures_made_in_a_loop_bind_late_as_in_python(tf):
    @tf.function
    def products(x):
        later = []
        for i in range(3):
            later.append(lambda: x * i)
        return [product() for product in later]

    return [int(value) for value in products(tf.constant(1))]


# tf.data


def map_takes_python_values_as_they_were_when_it_was_called(tf):
    dataset = tf.data.Dataset.range(3)
    for offset in (10, 100):
        dataset = dataset.map(lambda x: x + offset)
    return [int(x) for x in dataset]


def a_map_with_an_if_has_an_element_spec(tf):
    def fold(x):
        if x > 1:
            return x * 10
        return -x

    dataset = tf.data.Dataset.range(4).map(fold)
    return [dataset.element_spec.dtype.name, [int(x) for x in dataset]]


def a_function_starts_its_own_iterator_on_every_call(tf):
    @tf.function
    def first_two(dataset):
        iterator = iter(dataset)
        return next(iterator) * 10 + next(iterator)

    dataset = tf.data.Dataset.range(3, 9)
    return [int(first_two(dataset)), int(first_two(dataset))]


def a_function_loops_over_zipped_datasets(tf):
    @tf.function
    def dot(left, other):
        total = tf.constant(0, tf.int64)
        for a, b in zip(left, other):
            total += a * b
        return total

    return int(dot(tf.data.Dataset.range(4), tf.data.Dataset.range(1, 9)))


def enumerate_counts_a_dataset_in_int64(tf):
    @tf.function
    def moment(dataset):
        total = tf.constant(0, tf.int64)
        for place, value in enumerate(dataset):
            total += place * value
        return total

    return int(moment(tf.data.Dataset.range(2, 6)))


def a_dataset_made_in_a_function_may_use_its_arguments(tf):
    @tf.function
    def scaled_sum(values, factor):
        total = 0.0
        for value in tf.data.Dataset.from_tensor_slices(values).map(lambda x: x * factor):
            total += value
        return total

    return [float(scaled_sum(tf.range(4.0), tf.constant(factor))) for factor in (2.0, -1.0)]


def a_function_breaks_out_of_an_endless_generator(tf):
    def counter():
        for i in itertools.count():
            assert i < 5000, "the loop ended long ago"
            yield i

    dataset = tf.data.Dataset.from_generator(counter, output_signature=tf.TensorSpec([], tf.int32))

    @tf.function
    def sum_below(limit):
        total = 0
        for value in dataset:
            if value >= limit:
                break
            total += value
        return total

    return int(sum_below(tf.constant(5)))


def epochs_over_a_dataset_inside_one_function(tf):
    dataset = tf.data.Dataset.from_tensor_slices(([1, 2, 3], [4, 5, 6]))

    @tf.function
    def run():
        total = 0
        for epoch in tf.range(3):
            for a, b in dataset:
                total += a * b + epoch
        return total

    return [int(run()), int(run())]


@right(6)
def a_random_map_differs_between_passes_under_a_global_seed(tf):
    tf.random.set_seed(1)
    noise = tf.data.Dataset.range(3).map(lambda _: tf.random.uniform([]))
    return len({float(value) for _ in range(2) for value in noise})
