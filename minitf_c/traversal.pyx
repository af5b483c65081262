"""Backpropagation: visit the ops from `ys` back to `xs`, each after all of its consumers.

The gradient of a tensor is the sum of what its consumers send back, so an op must not be visited
until the last of them has been. Each op therefore has a *pending count*: the number of edges on
which a gradient is still to come. An op whose count reaches zero joins a queue.

For a = x * x and y = a * 0.1, the counts start at y: 0, a: 1, x: 2.

    pop y    send 0.1 to a                    a: 1 -> 0, queued
    pop a    send 0.1 * x to x, and again     x: 2 -> 0, queued
    pop x    sum the two: 0.2 * x

Nothing here knows whether a gradient is a number or a node in a graph. `tf.gradients` and
`GradientTape` both run this file.
"""

from collections import deque

from minitf_c.tensor cimport key


cdef inline bint any_arrived(list grads):
    for g in grads:
        if g is not None:
            return True
    return False


cdef class Traversal:
    """One backward pass. A subclass says where a tensor came from, and how to add tensors up.

    An `observer` is called as `observer(event, *details)`; search this file for the events.
    """

    def __cinit__(self):
        self.queue = deque()
        self.pending = {}  # op -> how many gradients it still waits for
        self.arrived = {}  # id(tensor) -> the gradients so far, if it depends on an x
        self.marked = set()  # the ops whose rules will be needed

    def run(self, list ys not None, list seeds not None, list xs not None, stops=()):
        """The gradient for each of `xs`, or None. No gradient passes the ops in `stops`."""
        cdef Node op
        cdef Py_ssize_t i
        cdef set visited = set()
        self.mark(ys, xs, set(stops))
        for y, seed in zip(ys, seeds):
            if self.observer is not None:
                self.observer("seed", y, seed)
            self.send(y, seed)
        for op in [op for op, count in self.pending.items() if count == 0]:
            self.enqueue(op)

        while self.queue:
            op = self.queue.popleft()
            if self.observer is not None:
                self.observer("pop", op)
            grads = self.gradients_of_outputs(op)
            if op not in self.marked:
                continue  # The way ends here, at an x.
            if self.loops is not None:
                self.loops.enter(op)
            partials = self.apply_rules(op, grads)
            if self.loops is not None:
                self.loops.leave(op)
            if self.observer is not None:
                self.observer("rule", op, grads, partials)
            if self.loops is not None:
                if op in visited:
                    continue  # A loop's Switch, for the second time: that closed the back edge.
                visited.add(op)
            for i, x in enumerate(op.inputs):
                if self.wants(x) and op.rules.reaches(i):
                    self.send(x, partials[i])
                    self.count_down(self.producer(x))

        return [self.total(x) for x in xs]

    cdef mark(self, list ys, list xs, set stops):
        """Find the ops on a differentiable path from `xs` to `ys`, and count their edges."""
        cdef Node op, source
        cdef Py_ssize_t i
        # Backwards from ys: who consumes each tensor? `x * x` is listed twice under x.
        cdef dict consumers = {}
        cdef list stack = [op for op in dict.fromkeys(map(self.producer, ys)) if op is not None]
        cdef set reached = set(stack)
        while stack:
            op = stack.pop()
            if op in stops:
                continue
            for i, x in enumerate(op.inputs):
                source = self.producer(x)
                if source is not None and op.rules.reaches(i):
                    (<list>consumers.setdefault(key(x), [])).append(op)
                    if source not in reached and x.dtype.is_differentiable:
                        reached.add(source)
                        stack.append(source)

        # Forwards from xs, along those edges only.
        stack = [x for x in xs if self.producer(x) in reached]
        while stack:
            x = stack.pop()
            if self.wants(x) or not x.dtype.is_differentiable:
                continue
            self.arrived[key(x)] = []  # From now on, `wants(x)`.
            source, edges = self.producer(x), consumers.get(key(x), ())
            self.pending[source] = self.pending.get(source, 0) + len(edges)
            for op in edges:
                if op not in self.marked:
                    self.marked.add(op)
                    stack.extend(op.outputs)

        if self.loops is not None:
            self.loops.begin([op for op in self.pending if op in self.marked])
        if self.observer is not None:
            self.observer("mark", self)

    cdef list gradients_of_outputs(self, Node op):
        """One summed gradient for each output: zeros, or None, where nothing has arrived."""
        cdef list grads = [self.total(y) for y in op.outputs]
        if len(grads) == 1 or op not in self.marked:
            return grads
        missing = self.loops.needs_zeros(op, grads) if self.loops is not None else None
        if missing is None:
            some_arrived = any_arrived(grads) and not op.rules.takes_none
            missing = [i for i, g in enumerate(grads) if g is None] if some_arrived else []
        for i in missing:
            if self.wants(op.outputs[i]):
                grads[i] = self.zeros(op.outputs[i])
                if self.observer is not None:
                    self.observer("zeros", op.outputs[i], grads[i])
        return grads

    cpdef list apply_rules(self, Node op, list grads):
        """The chain rule for one op: from its outputs' gradients to one for each input."""
        cdef list partials = [None] * len(op.inputs)
        if not any_arrived(grads):
            return partials
        g = grads[0] if len(grads) == 1 else grads
        if op.rules.joint is not None:
            return list(op.rules.joint(op, g))
        if not op.rules.by_input:
            raise self.no_gradient(op)
        cdef Py_ssize_t i
        for i, rule in op.rules.by_input.items():
            if self.wants(op.inputs[i]):  # Nothing is computed for an input that nobody asked for.
                partials[i] = rule(op, g)
        return partials

    cdef send(self, tensor, gradient):
        cdef list arrived = self.arrived.get(key(tensor))
        if gradient is not None and arrived is not None:
            arrived.append(gradient)

    cdef count_down(self, Node op):
        cdef Py_ssize_t count = self.pending[op] - 1
        self.pending[op] = count
        if self.observer is not None:
            self.observer("count", op, count)
        if count == 0:
            self.enqueue(op)

    cdef enqueue(self, Node op):
        cdef list ready = [op] if self.loops is None else self.loops.release(op)
        for each in ready:
            self.queue.append(each)
        if self.observer is not None:
            self.observer("queue", op, ready)

    cdef total(self, tensor):
        """Sum the partial gradients of `tensor`, once."""
        cdef list partials = self.arrived.get(key(tensor))
        if not partials:
            return None
        if len(partials) > 1:
            total = self.add(tensor, partials)
            if self.observer is not None:
                self.observer("sum", tensor, partials, total)
            partials = self.arrived[key(tensor)] = [total]
        return partials[0]

    cpdef bint wants(self, tensor):
        """Is the gradient of `tensor` needed on the way to `xs`?"""
        return key(tensor) in self.arrived

    cpdef Node producer(self, tensor):
        """The node that made `tensor`, or None if that is not on record."""
        raise NotImplementedError

    def add(self, tensor, partials):
        """The sum of several gradients of `tensor`."""
        raise NotImplementedError

    def zeros(self, tensor):
        """The gradient of a `tensor` that nothing depends on."""
        raise NotImplementedError

    def no_gradient(self, op):
        """The error for an op on the path that has no rules."""
        raise NotImplementedError


cdef class LoopState:
    """What the traversal needs to know about loops. `minitf.autodiff.loop_state` has the answers.

    A loop is a cycle, and on a cycle every op waits for the next: counts alone would deadlock.
    """

    def begin(self, marked):
        """Take note of the loops among the `marked` ops."""
        raise NotImplementedError

    def release(self, op):
        """The ops to queue now that `op` has all its gradients.

        That is `[op]`, but a loop's Exits are held until the last has arrived. They are then queued
        together, followed by the loop's Switches, which break the cycle by going early.
        """
        raise NotImplementedError

    def needs_zeros(self, op, grads):
        """For a loop's Switch, the outputs that need zeros on this visit; else None."""
        raise NotImplementedError

    def enter(self, op):
        """From now on build ops in the backward twin of the loop or branch that `op` is in."""
        raise NotImplementedError

    def leave(self, op):
        """Undo `enter`."""
        raise NotImplementedError
