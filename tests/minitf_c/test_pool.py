import subprocess
import sys

FORK_WITH_A_TENSOR_TO_COLLECT = """
import gc, os, signal
os.register_at_fork(after_in_child=lambda: (signal.alarm(20), gc.collect()))
import minitf as tf
gc.disable()
ring = [tf.constant(1.0)]
ring.append(ring)
del ring
if os.fork() == 0:
    os._exit(int(tf.constant(2) + 3))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_fork_hook_may_free_a_tensor():
    command = [sys.executable, "-c", FORK_WITH_A_TENSOR_TO_COLLECT]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip() == "5"
