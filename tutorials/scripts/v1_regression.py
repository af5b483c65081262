"""Fit a line with a session, as TensorFlow 1 did."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.set_random_seed(0)
np.random.seed(0)


xs = np.linspace(0, 1, 50)
ys = 3 * xs + 2 + np.random.normal(0, 0.1, 50)

X, Y = tf.placeholder("float"), tf.placeholder("float")
W, b = tf.Variable(0.0, name="weight"), tf.Variable(0.0, name="bias")
cost = tf.reduce_mean(tf.square(X * W + b - Y))
train = tf.train.GradientDescentOptimizer(0.3).minimize(cost)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(300):
        sess.run(train, {X: xs, Y: ys})
    print("weight", W.eval(), "bias", b.eval())
    print("cost", cost.eval({X: xs, Y: ys}))
