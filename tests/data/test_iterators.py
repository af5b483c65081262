"""Each iterator has its own place and feeds, in eager mode, in functions and in sessions."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minitf as tf

Dataset = tf.data.Dataset


def checked(x):
    tf.Assert(tf.not_equal(x, 2), [x])
    return x


def with_errors(dataset):
    iterator, found = dataset.as_numpy_iterator(), []
    while True:
        try:
            found.append(np.array(next(iterator)).tolist())
        except tf.errors.InvalidArgumentError:
            found.append("!")
        except StopIteration:
            return found


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (lambda d: d, [0, 1, "!", 3, 4]),
        (lambda d: d.batch(3), ["!", [0, 1, 3], [4]]),
        (lambda d: d.take(3), [0, 1, "!", 3]),
        (lambda d: d.skip(3), ["!", 4]),
        (lambda d: d.filter(lambda x: x > 0), [1, "!", 3, 4]),
        (lambda d: d.shuffle(1), [0, "!", 1, 3, 4]),
        (lambda d: d.cache().repeat(2), [0, 1, "!", 3, 4] * 2),
        (lambda d: d.enumerate(), [[0, 0], [1, 1], "!", [3, 3], [4, 4]]),
        (lambda d: Dataset.zip(d, Dataset.range(9)), [[0, 0], [1, 1], "!", [3, 3], [4, 4]]),
    ],
)
def test_an_error_costs_one_element(step, expected):
    assert with_errors(step(Dataset.range(5).map(checked))) == expected


def test_a_function_that_runs_out_does_not_end_the_data():
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(Dataset.range(3).map(lambda x: next(iter(()))))


def test_a_batch_cuts_off_no_fractions():
    def relu(x):
        return 0 if x < 0 else x

    assert with_errors(Dataset.from_tensor_slices([0.5, -1.0]).map(relu).batch(2)) == [[0.5, 0]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="float32.*int32"):
        list(Dataset.from_tensor_slices([-1.0, 0.5]).map(relu).batch(2))


def test_each_initializer_feeds_its_own_iterator_and_empties_its_cache():
    with tf.Graph().as_default(), tf.Session() as session:
        data, factor = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [])
        dataset = Dataset.from_tensor_slices(data).map(lambda x: x * factor).cache().batch(5)
        train, test = (dataset.make_initializable_iterator() for _ in range(2))
        for k in (1, 10):
            session.run(train.initializer, {data: [1, 2], factor: k})
            session.run(test.initializer, {data: [7], factor: -k})
            assert session.run(train.get_next()).tolist() == [k, 2 * k]
            assert session.run(test.get_next()).tolist() == [-7 * k]


def total_of(dataset, total=0):
    for item in dataset:
        total += item
    return total


def test_a_cache_in_a_function_holds_the_data_of_this_turn():
    @tf.function
    def nested(x):
        result = 0
        for i in tf.range(3):
            result += total_of(Dataset.from_tensor_slices(x * i).cache())
        return result

    assert [int(nested(tf.constant([1, 2, 3]) * k)) for k in (1, 10)] == [18, 180]


def test_every_count_may_be_a_functions_argument():
    @tf.function
    def total(n):
        numbers = Dataset.range(3 * n, output_type=tf.int32).skip(n).take(n)
        return total_of(numbers.shuffle(n, seed=n).repeat(n).batch(n).map(tf.reduce_sum))

    assert [int(total(tf.constant(n))) for n in (2, 3)] == [2 * (2 + 3), 3 * (3 + 4 + 5)]


@pytest.mark.parametrize("items", [[1, 2, 3], [[1, 2], [3, 4]]])
def test_a_function_sums_a_generator_of_unknown_shape(items):
    dataset = Dataset.from_generator(lambda: items, tf.int32)
    np.testing.assert_array_equal(tf.function(total_of)(dataset), np.sum(items, axis=0))


def test_a_function_reads_a_map_that_calls_numpy():
    dataset = Dataset.from_tensor_slices([1.0, 4.0]).map(lambda x: np.sqrt(x.numpy()))
    assert float(tf.function(total_of)(dataset, 0.0)) == 3


def test_a_loop_that_breaks_leaves_the_rest_in_the_iterator():
    @tf.function
    def skip_to(iterator, wanted):
        for x in iterator:
            if x == wanted:
                break

    made = []
    numbers = iter(
        Dataset.from_generator(lambda: (made.append(n) or n for n in range(9)), tf.int32)
    )
    skip_to(numbers, 3)
    assert made == [0, 1, 2, 3] and int(next(numbers)) == 4


def test_a_function_trains_on_each_batch_of_a_dataset():
    w = tf.Variable(0.0)

    @tf.function
    def train(dataset):
        for x in dataset:
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(w * x)
            w.assign_sub(tape.gradient(loss, w))

    train(Dataset.from_tensor_slices([1.0, 2.0, 4.0]).batch(2))
    assert float(w) == -7


def test_a_trace_refuses_to_list_a_dataset():
    with pytest.raises(RuntimeError, match="`for` statement"):
        tf.function(lambda: list(Dataset.range(3)))()


def test_threads_that_call_one_function_have_their_own_places():
    total = tf.function(lambda x: total_of(Dataset.from_tensor_slices(x)))
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda i: int(total(tf.fill([300], i))), range(20))
    assert list(found) == [300 * i for i in range(20)]


def test_threads_that_share_an_iterator_get_each_element_once():
    ones = np.ones((100, 100), np.float32)
    with tf.Graph().as_default(), tf.Session() as session, ThreadPoolExecutor(4) as pool:
        slow = Dataset.from_generator(
            lambda: (n for n in range(200) if (ones @ ones).all()), "int32"
        )
        item = slow.shuffle(5).make_one_shot_iterator().get_next()
        assert sorted(pool.map(lambda _: session.run(item), range(200))) == list(range(200))


def test_a_function_concatenates_batches():
    @tf.function
    def joined(dataset):
        result = tf.zeros([0], tf.int64)
        for batch in dataset:
            result = tf.concat([result, batch], 0)
        return result

    assert joined(Dataset.range(5).batch(2)).numpy().tolist() == [0, 1, 2, 3, 4]
