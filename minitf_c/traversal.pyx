"""Backpropagation: visit the ops from `ys` back to `xs`, each after all of its consumers.

The gradient of a tensor is the sum of what its consumers send back, so an op must not be visited
until the last of them has been. Each op therefore has a *pending count*: the number of edges on
which a gradient is still to come. An op whose count reaches zero joins a queue.

For a = x * x and y = a * 0.1, the counts start at y: 0, a: 1, x: 2. Here each op goes by the name
of its output. (If x is a Variable, its reads and its handle are ops too.)

    pop y    send 0.1 to a                    a: 1 -> 0, queued
    pop a    send 0.1 * x to x, and again     x: 2 -> 0, queued
    pop x    sum the two: 0.2 * x

Nothing here knows whether a gradient is a number or a node in a graph. `tf.gradients` and
`GradientTape` both run this file. On a first reading, skip `report` and `self.loops`: without
loops, `loops.release(op)` is `[op]`. `key(t)` is like `id(t)`, since `==` on tensors is an op.
"""

from collections import deque

from minitf_c.tensor cimport key


cdef object UNSET = object()


cdef inline bint any_arrived(list grads):
    for g in grads:
        if g is not None:
            return True
    return False


cdef class Traversal:
    """One backward pass. A subclass says where a tensor came from, and how to add tensors up.

    An `observer` is called as `observer(event, *details)`, wherever this file says `report`.
    """

    def __cinit__(self):
        self.queue = deque()
        self.pending = {}  # op -> how many gradients it still waits for
        self.arrived = {}  # key(tensor) -> the gradients so far, if it depends on an x
        self.marked = set()  # the ops whose rules will be needed
        self.loops = NO_LOOPS

    def use_loops(self, LoopState loops not None):
        """Ask `loops` about the cycles on the way."""
        self.loops = loops

    def run(self, list ys not None, list seeds not None, list xs not None, stops=()):
        """The gradient for each of `xs`, or None. No gradient passes the ops in `stops`."""
        cdef Node op
        self.mark(ys, xs, set(stops))
        self.start(ys, seeds)
        while self.queue:
            op = self.pop()
            grads = self.gradients_of_outputs(op)
            for x, partial in self.pass_back(op, grads):
                self.send(x, partial)
                self.count_down(self.producer(x))
            self.let_go(op)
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

        self.loops.begin(self)
        self.report("mark", self)

    cdef start(self, list ys, list seeds):
        """Give each y its seed, and queue the ops that wait for nothing."""
        for y, seed in zip(ys, seeds):
            self.report("seed", y, seed)
            self.send(y, seed)
        for op in [op for op, count in self.pending.items() if count == 0]:
            self.enqueue(op)

    cdef Node pop(self):
        cdef Node op = self.queue.popleft()
        self.report("pop", op)
        return op

    cdef list gradients_of_outputs(self, Node op):
        """One summed gradient for each output: zeros, or None, where nothing has arrived."""
        cdef list grads = [self.total(y) for y in op.outputs]
        if len(grads) == 1 or op not in self.marked:
            return grads
        missing = self.loops.needs_zeros(op, grads)
        if missing is None:
            some_arrived = any_arrived(grads) and not op.rules.takes_none
            missing = [i for i, g in enumerate(grads) if g is None] if some_arrived else []
        for i in missing:
            if self.wants(op.outputs[i]):
                grads[i] = self.zeros(op.outputs[i])
                self.report("zeros", op.outputs[i], grads[i])
        return grads

    cdef list pass_back(self, Node op, list grads):
        """(input, its partial gradient) for each edge into `op` that is waiting for one."""
        if op not in self.marked:
            return []  # The way ends here, at an x.
        cdef list partials = self.apply_rules(op, grads)
        self.report("rule", op, grads, partials)
        if self.loops.closes_loop(op):
            return []
        cdef Py_ssize_t i
        return [
            (x, partials[i]) for i, x in enumerate(op.inputs)
            if self.wants(x) and op.rules.reaches(i)
        ]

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
        self.report("count", op, count)
        if count == 0:
            self.enqueue(op)

    cdef enqueue(self, Node op):
        cdef list ready = self.loops.release(op)
        for each in ready:
            self.queue.append(each)
        self.report("queue", op, ready)

    cdef total(self, tensor):
        """Sum the partial gradients of `tensor`, once."""
        cdef list partials = self.arrived.get(key(tensor))
        if not partials:
            return None
        if len(partials) > 1:
            total = self.add(tensor, partials)
            self.report("sum", tensor, partials, total)
            partials = self.arrived[key(tensor)] = [total]
        return partials[0]

    cdef let_go(self, Node op):
        """`op` is done with. A tape frees its memory here."""

    cdef report(self, str event, first, second=UNSET, third=UNSET):
        if self.observer is not None:
            self.observer(event, *[x for x in (first, second, third) if x is not UNSET])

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
    """What the traversal needs to know about loops. These are the answers where there are none.

    A loop is a cycle, and on a cycle every op waits for the next: counts alone would deadlock.
    `minitf/autodiff/loops/state.py` has the answers for a graph with loops and branches.
    """

    cpdef begin(self, traversal):
        """Take note of the loops among the marked ops."""

    cpdef list release(self, Node op):
        """The ops to queue now that `op` has all its gradients.

        A loop's Exits are held until the last has arrived. They are then queued together, followed
        by the loop's Switches, which break the cycle by going early.
        """
        return [op]

    cpdef needs_zeros(self, Node op, list grads):
        """For a loop's Switch, the outputs that need zeros on this visit; else None."""

    cpdef bint closes_loop(self, Node op):
        """Is this the second visit to a loop's Switch, which has nothing more to send?"""
        return False


cdef LoopState NO_LOOPS = LoopState()
