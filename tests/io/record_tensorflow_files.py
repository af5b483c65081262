"""Write the files in `from_tensorflow/`. Run this with a Python that has TensorFlow."""

import os
import shutil
from pathlib import Path


def record(tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as s:
        with tf.device("/cpu:0"):
            w = v1.Variable([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], name="layer/w")
            v1.Variable([b"ab\0", b"", b"c" * 200], name="layer/words")
        with tf.device("/cpu:1"):
            v1.Variable(7, dtype=tf.int64, name="step")
        s.run(v1.global_variables_initializer())
        v1.train.Saver(sharded=True).save(s, "./sharded", write_meta_graph=False, write_state=False)
    with tf.Graph().as_default():
        w = v1.Variable(tf.constant(0.5, shape=[2, 3]), name="w")
        tf.cond(v1.placeholder(tf.bool, [], "p"), lambda: w * 2, lambda: w + 1)
        v1.train.export_meta_graph("cond.meta", strip_default_attrs=True)
        v1.train.export_meta_graph("cond.meta.pbtxt", as_text=True, strip_default_attrs=True)
    tf.train.Checkpoint(bias=tf.Variable([True, False])).save("./object")
    writer = tf.summary.create_file_writer("logs")
    with writer.as_default():
        tf.summary.scalar("loss", 0.25, step=3)
    writer.close()
    next(Path("logs").iterdir()).rename("loss.tfevents")
    shutil.rmtree("logs")


if __name__ == "__main__":
    import tensorflow

    os.chdir(Path(__file__).with_name("from_tensorflow"))
    record(tensorflow)
