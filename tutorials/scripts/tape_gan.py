"""A GAN, trained with two tapes, learns to draw numbers around 3."""

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

keras.utils.set_random_seed(0)


def network():
    return keras.Sequential([layers.Dense(16), layers.LeakyReLU(), layers.Dense(1)])


generator, critic = network(), network()
generator_adam, critic_adam = tf.optimizers.Adam(0.002, 0.5), tf.optimizers.Adam(0.005, 0.5)
entropy = keras.losses.BinaryCrossentropy(from_logits=True)


@tf.function
def train_step(real):
    with tf.GradientTape() as generator_tape, tf.GradientTape() as critic_tape:
        fake = generator(tf.random.normal([128, 1]))
        on_real, on_fake = critic(real), critic(fake)
        yes, no = tf.ones_like(on_real), tf.zeros_like(on_fake)
        generator_loss = entropy(yes, on_fake)
        critic_loss = entropy(yes, on_real) + entropy(no, on_fake)
    for adam, tape, loss, model in [
        (generator_adam, generator_tape, generator_loss, generator),
        (critic_adam, critic_tape, critic_loss, critic),
    ]:
        gradients = tape.gradient(loss, model.trainable_variables)
        adam.apply_gradients(zip(gradients, model.trainable_variables))
    return tf.reduce_mean(fake)


means = [train_step(tf.random.normal([128, 1], 3.0, 0.5)) for _ in range(1200)]
print("mean", np.mean(means[-400:]))
