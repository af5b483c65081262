"""One transformer block learns to reverse a sequence of digits."""

import numpy as np
from tensorflow import keras
from tensorflow.keras import layers

keras.utils.set_random_seed(0)


class Positions(layers.Layer):
    def build(self, input_shape):
        self.table = self.add_weight(name="table", shape=input_shape[1:], initializer="normal")

    def call(self, x):
        return x + self.table


digits = keras.Input((8,), dtype="int32")
x = Positions()(layers.Embedding(10, 32)(digits))
x = layers.LayerNormalization()(x + layers.MultiHeadAttention(num_heads=2, key_dim=16)(x, x))
x = layers.LayerNormalization()(x + layers.Dense(32)(layers.Dense(64, activation="gelu")(x)))
model = keras.Model(digits, layers.Dense(10, activation="softmax")(x))

data = np.random.randint(0, 10, (4000, 8))
model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(data, data[:, ::-1], epochs=3, validation_split=0.1, verbose=2)
print("accuracy", history.history["val_accuracy"][-1])
