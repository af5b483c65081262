"""Seeded random programs of nested conds and loops, and a comparison of their modes.

Run this file to try more of them than the test does: `python random_programs.py 5000`.
"""

import random
import sys

import numpy as np

import minitf as tf

UNARY = [
    tf.sin,
    tf.tanh,
    tf.cos,
    lambda v: 0.5 * v,
    lambda v: v[::-1],
    tf.stop_gradient,
    tf.sigmoid,
]
BINARY = [
    lambda a, b: a + b,
    lambda a, b: tf.sin(a * b),
    lambda a, b: a - 0.3 * b,
    lambda a, b: a * tf.reduce_mean(tf.tanh(b)),
    lambda a, b: a / (2 + b * b),
]


class Program:
    """A function of two vectors and a variable. The same seed gives the same function in any mode.

    Each part is a closure from the values in scope (vectors, and loop counters) to a vector.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.body = self.expression(depth=3)

    def __call__(self, x, y, w):
        return tf.reduce_sum(self.body([x, y, w], [tf.constant(2)]) * np.array([0.7, 1.3]) + x * y)

    def leaf(self):
        back = self.random.choice([1, 1, 1, 2, 2, 3, 4, 5, 6])
        if self.random.random() < 0.08:
            return lambda values, counters: tf.constant([0.25, -0.5], tf.float64)
        return lambda values, counters: tf.convert_to_tensor(values[-back % len(values)])

    def expression(self, depth):
        if depth == 0:
            return self.binary(self.leaf(), self.leaf())
        makers = [
            self.cond,
            self.cond,
            self.loop,
            self.loop,
            self.growing,
            self.scan,
            self.sequence,
        ]
        made = self.random.choice(makers)(depth - 1)
        return self.binary(made, self.leaf()) if self.random.random() < 0.4 else made

    def part(self, depth):
        return (
            self.leaf()
            if self.random.random() < 0.2
            else self.expression(self.random.randint(0, depth))
        )

    def binary(self, left, right):
        f, g = self.random.choice(UNARY), self.random.choice(BINARY)
        return lambda *scope: g(f(left(*scope)), right(*scope))

    def sequence(self, depth):
        first, second = self.expression(depth), self.expression(depth)
        return lambda values, counters: second([*values, first(values, counters)], counters)

    def cond(self, depth):
        test, yes, no = self.leaf(), self.part(depth), self.part(depth)
        by_counter, threshold = self.random.random() < 0.3, self.random.uniform(-0.5, 0.5)

        def run(values, counters):
            pred = (
                tf.equal(counters[-1] % 2, 0)
                if by_counter
                else test(values, counters)[0] > threshold
            )
            return tf.cond(pred, lambda: yes(values, counters), lambda: no(values, counters))

        return run

    def loop(self, depth):
        count = self.random.randint(1, 3)
        starts, steps = (
            [self.leaf() for _ in range(count)],
            [self.part(depth) for _ in range(count)],
        )
        trips, kept = self.random.choice([0, 1, 2, 3, None, None]), self.random.randrange(count)

        def run(values, counters):
            def body(i, *state):
                return i + 1, *[step([*values, *state], [*counters, i]) for step in steps]

            limit = counters[-1] if trips is None else trips
            first = [start(values, counters) for start in starts]
            return tf.while_loop(lambda i, *_: i < limit, body, (0, *first))[1 + kept]

        return run

    def growing(self, depth):
        start, step = self.leaf(), self.part(depth)

        def run(values, counters):
            def body(i, rows):
                row = step([*values, tf.reduce_mean(rows, 0)], [*counters, i])
                return i + 1, tf.concat([tf.sin(rows), row[None]], 0)

            shapes = (tf.TensorShape([]), tf.TensorShape([None, 2]))
            first = (0, start(values, counters)[None])
            return tf.reduce_sum(tf.while_loop(lambda i, _: i < 2, body, first, shapes)[1], 0)

        return run

    def scan(self, depth):
        rows, step, reverse = (
            [self.leaf(), self.leaf()],
            self.part(depth),
            self.random.random() < 0.5,
        )

        def run(values, counters):
            elems = tf.stack([row(values, counters) for row in rows])
            states = tf.scan(
                lambda s, e: step([*values, e, s], counters), elems, elems[0], reverse=reverse
            )
            return tf.reduce_mean(states, 0)

        return run


def _mixed(grads):
    return tf.add_n([tf.reduce_sum(tf.sin(g) * (i + 1.0)) for i, g in enumerate(grads)])


def on_tapes(f, sources, order):
    """The value, then for each order the gradients of a mix of the previous ones."""
    if order == 0:
        return [[f(*sources)]]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        found = on_tapes(f, sources, order - 1)
        target = _mixed(found[-1])
    return [*found, tape.gradient(target, sources, unconnected_gradients="zero")]


def in_a_session(f, point, order):
    with tf.Graph().as_default(), tf.Session() as session:
        sources = [
            tf.placeholder(tf.float64, [2]),
            tf.placeholder(tf.float64, [2]),
            tf.Variable(point[2]),
        ]
        found = [[f(*sources)]]
        for _ in range(order):
            found.append(tf.gradients(_mixed(found[-1]), sources, unconnected_gradients="zero"))
        session.run(tf.global_variables_initializer())
        return session.run(found, dict(zip(sources[:2], point)))


def check(seed, order=2):
    """Compare a session, tapes inside a function and tapes around one with eager mode."""
    f, point = Program(seed), np.random.RandomState(seed).uniform(-1, 1, (3, 2))
    sources = [tf.constant(point[0]), tf.constant(point[1]), tf.Variable(point[2])]
    want = np.hstack(tf.nest.flatten(on_tapes(f, sources, order)))
    ways = [
        lambda: in_a_session(f, point, order),
        lambda: tf.function(lambda *xs: on_tapes(f, xs, order), autograph=False)(*sources),
        lambda: on_tapes(tf.function(f, autograph=False), sources, order),
    ]
    for way in (ways[0], ways[1 + seed % 2]):
        got = np.hstack(tf.nest.flatten(way()))
        np.testing.assert_allclose(got, want, rtol=1e-8, atol=1e-10, err_msg=f"program {seed}")


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        check(seed)
    print(f"{sys.argv[1]} programs agree")
