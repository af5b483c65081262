import gc

import minitf as tf
from minitf.core import listening, observing, paused


def test_a_pause_hides_only_the_tapes_that_were_open_before_it():
    with tf.GradientTape() as outer, tf.GradientTape() as inner:
        with paused(), tf.GradientTape() as later:
            assert listening() == (later.record,)
        with paused(inner.record):
            assert listening() == (outer.record,)
        assert listening() == (outer.record, inner.record)
    assert listening() == ()


def test_a_tape_that_the_collector_closes_during_a_trace_stays_closed():
    def losses():
        with tf.GradientTape():
            yield

    cycle = [losses()]
    cycle.append(cycle)
    next(cycle[0])
    del cycle
    tf.function(lambda x: (gc.collect(), x)[1])(tf.ones([]))
    assert listening() == ()


def test_the_observer_hears_a_backward_pass_and_then_no_more():
    x, events = tf.Variable(3.0), []
    with tf.GradientTape(persistent=True) as tape:
        y = -x
    with observing(lambda event, *details: events.append(event)):
        tape.gradient(y, x)
    tape.gradient(y, x)
    assert events[:3] == ["backward", "mark", "seed"] and events.count("backward") == 1
