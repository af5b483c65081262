"""An LSTM learns a sentence, one character after another."""

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

keras.utils.set_random_seed(0)


text = "the gradient of a sum is the sum of the gradients, and a product swaps its inputs. " * 8
letters = sorted(set(text))
ids = np.array([letters.index(letter) for letter in text])
windows = tf.data.Dataset.from_tensor_slices(np.stack([ids[i : i + 21] for i in range(640)]))
pairs = windows.map(lambda window: (window[:-1], window[1:])).shuffle(640).batch(32)

model = keras.Sequential(
    [
        layers.Embedding(len(letters), 16),
        layers.LSTM(48, return_sequences=True),
        layers.Dense(len(letters)),
    ]
)
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile(keras.optimizers.Adam(0.02), loss, metrics=["accuracy"])
history = model.fit(pairs, epochs=6, verbose=0)

written = list(ids[:12])
for _ in range(40):
    written.append(model.predict_on_batch(np.array([written[-12:]]))[0, -1].argmax())
print("".join(letters[i] for i in written))
print("accuracy", history.history["accuracy"][-1])
