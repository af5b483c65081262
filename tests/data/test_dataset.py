import numpy as np
import pytest

import minitf as tf

Dataset = tf.data.Dataset


def listed(dataset):
    return [x.tolist() for x in dataset.as_numpy_iterator()]


def test_steps_agree_with_python():
    odd = Dataset.range(20).filter(lambda n: n % 2 == 1).skip(2).take(5).prefetch(1)
    assert listed(odd.batch(2)) == [[5, 7], [9, 11], [13]]
    assert int(odd.cardinality()) == tf.data.UNKNOWN_CARDINALITY


def test_changing_the_array_later_changes_no_element():
    source = np.arange(3)
    dataset = Dataset.from_tensor_slices(source)
    source[:] = -1
    next(dataset.batch(1).as_numpy_iterator())[:] = -1
    assert listed(dataset) == [0, 1, 2]


def test_strings_are_batched_with_their_zero_bytes():
    dataset = Dataset.from_tensor_slices([b"a\0", b"bc"]).map(lambda text: text).batch(2)
    assert listed(dataset) == [[b"a\0", b"bc"]]


def test_a_cache_keeps_only_a_whole_pass():
    calls = []
    dataset = Dataset.range(3).map(lambda n: (calls.append(int(n)), n)[1]).cache()
    listed(dataset.take(1))
    assert listed(dataset.repeat(3)) == [0, 1, 2] * 3
    assert calls == [0, 0, 1, 2]


def test_a_generator_that_reuses_its_buffer_gives_distinct_elements():
    def counting(count):
        buffer = np.zeros(1)
        for _ in range(count):
            buffer += 1
            yield buffer

    dataset = Dataset.from_generator(counting, tf.float64, [1], args=[3])
    assert listed(dataset.batch(3)) == [[[1], [2], [3]]]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"promised shape \(2,\)"):
        listed(Dataset.from_generator(counting, tf.float64, [2], args=[1]))


def test_elements_of_different_shapes_are_not_batched():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\(1,\), \(2,\)"):
        listed(Dataset.range(1, 3).map(tf.range).batch(2))


def test_repeating_nothing_ends():
    assert listed(Dataset.range(3).filter(lambda n: n > 5).repeat()) == []


def test_the_global_seed_fixes_a_shuffle():
    def order(seed):
        tf.random.set_seed(seed)
        return listed(Dataset.range(30).shuffle(30))

    assert order(1) == order(1) != order(2) != order(None) != order(None)


@pytest.mark.parametrize("dataset", [Dataset.range(4), Dataset.range(9).filter(lambda n: n < 4)])
def test_a_function_loops_over_a_dataset_anew_on_each_call(dataset):
    @tf.function
    def weighted_sum(scale):
        total = tf.constant(0, tf.int64)
        for n in dataset:
            total = total * 10 + n * scale
        return total

    assert [int(weighted_sum(tf.constant(k, tf.int64))) for k in (1, 2)] == [123, 246]


def test_next_in_a_function_moves_on_with_each_call():
    numbers = iter(Dataset.range(2))
    doubled = tf.function(lambda: 2 * next(numbers))
    assert [int(doubled()), int(doubled())] == [0, 2]
    with pytest.raises(tf.errors.OutOfRangeError):
        doubled()


def test_an_initializer_feeds_and_restarts_a_graphs_iterator():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 2])
        dataset = Dataset.from_tensor_slices({"x": x}).map(lambda row: -row["x"]).batch(2)
        iterator = dataset.make_initializable_iterator()
        batch = iterator.get_next()
        assert batch.shape.as_list() == [None, 2]
        with pytest.raises(tf.errors.FailedPreconditionError, match="initializer"):
            session.run(batch)
        for rows in ([[1, 2]], [[3, 4], [5, 6]]):
            session.run(iterator.initializer, {x: rows})
            assert (-session.run(batch)).tolist() == rows
            with pytest.raises(tf.errors.OutOfRangeError):
                session.run(batch)


def test_a_one_shot_iterator_starts_by_itself():
    with tf.Graph().as_default(), tf.Session() as session:
        dataset = Dataset.from_tensor_slices((tf.constant([1, 2]), np.array([3, 4])))
        pair = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
        assert [session.run(pair), session.run(pair)] == [(1, 3), (2, 4)]


def test_arguments_that_would_be_dropped_are_refused():
    numbers, spec = tf.data.Dataset.range(2), tf.TensorSpec([], tf.int32)
    with pytest.raises(TypeError, match="not both"):
        tf.data.Dataset.zip(numbers, datasets=(numbers, numbers))
    with pytest.raises(TypeError, match="output_shapes"):
        tf.data.Dataset.from_generator(list, output_shapes=[3], output_signature=spec)


def test_batches_of_slices_are_those_of_the_same_elements_one_by_one():
    def batches(source):
        steps = source.shuffle(4, seed=1).repeat(3).skip(2).take(11).batch(4)
        return tf.nest.map_structure(np.ndarray.tolist, list(steps.as_numpy_iterator()))

    slices = Dataset.from_tensor_slices({"x": np.eye(5), "name": list("abcde")})
    assert batches(slices) == batches(slices.map(lambda element: element))
