"""Run a plan: a flat array of instructions over a flat array of slots.

An instruction reads some slots and fills others. After the last use of a value its slot is emptied,
which frees the memory at once. The GIL is released for the whole run, and taken back only to bind a
new shape, to run a NumPy reference, to report to an observer, and now and then to look for Ctrl-C.

Control flow needs little more. A *dead* value is an empty slot, and an instruction with a dead
input is skipped, so its outputs are dead too. FORWARD hands a value on unchanged. SWITCH fills
one of its two outputs and leaves the other dead. MERGE is the one instruction that runs with dead
inputs: it passes on the live one. A loop is a stretch of instructions that ends in REPEAT, which
jumps back while values still come round.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from minitf_c.kernel cimport Call
from minitf_c.platform cimport nanoseconds
from minitf_c.routine cimport Binding, Bound, Routine, fits, run_native
from minitf_c.tensor cimport NativeTensor, wrap, wrap_all
from minitf_c.values cimport BOOL, INT32, Value, new_value, release, retain


cpdef enum Opcode:
    COMPUTE, FORWARD, SWITCH, MERGE, REPEAT


cdef enum:
    WORK_BETWEEN_LOOKS_AT_THE_CLOCK = 1000000  # bytes
    NANOSECONDS_BETWEEN_LOOKS_FOR_CTRL_C = 50000000


cdef struct Slots:
    int count
    int* at


cdef struct Instruction:
    Opcode opcode
    int jump
    Slots inputs
    Slots guards  # Not read, but they must be live: what is left of control dependencies.
    Slots outputs
    Slots drops  # Emptied afterwards, whether the instruction ran or not.
    uint64_t spent  # Bit i is set if input i is among the drops and is read only once.
    Bound* bound


@cython.final
cdef class Executor:
    """The instructions of one plan, with slots for one run at a time.

    Each of `steps` is (opcode, routine, inputs, guards, outputs, drops, jump). The first slots hold
    `constants`, which stay from run to run.
    """

    cdef Instruction* code
    cdef int* operands
    cdef Value** slots
    cdef Value** arguments
    cdef int length, slot_count, constant_count
    cdef list routines, bindings, feeds, fetches
    cdef object observer
    cdef bint running
    cdef Py_ssize_t work
    cdef int64_t last_look
    cdef readonly int position  # Of the instruction that is running, or that failed.

    def __cinit__(self, list steps, int slot_count, list constants, list feeds, list fetches):
        widths = [sum(map(len, row[2:6])) for row in steps]
        self.code = <Instruction*>PyMem_Calloc(len(steps) + 1, sizeof(Instruction))
        self.operands = <int*>PyMem_Calloc(sum(widths) + 1, sizeof(int))
        self.arguments = <Value**>PyMem_Calloc(max(widths, default=0) + 1, sizeof(Value*))
        self.slots = <Value**>PyMem_Calloc(slot_count + 1, sizeof(Value*))
        if not (self.code and self.operands and self.arguments and self.slots):
            raise MemoryError()
        self.length, self.slot_count, self.constant_count = len(steps), slot_count, len(constants)
        self.feeds, self.fetches = feeds, fetches
        self.routines, self.bindings = [row[1] for row in steps], [None] * len(steps)
        for i, constant in enumerate(constants):
            self.slots[i] = retain((<NativeTensor?>constant).value)
        cdef int* free = self.operands
        cdef Instruction* step = self.code
        for opcode, _, inputs, guards, outputs, drops, jump in steps:
            step.opcode, step.jump = opcode, jump
            free = lay_out(&step.inputs, inputs, free)
            free = lay_out(&step.guards, guards, free)
            free = lay_out(&step.outputs, outputs, free)
            free = lay_out(&step.drops, drops, free)
            for i, slot in enumerate(inputs[:64]):
                if slot in drops and inputs.count(slot) == 1:
                    step.spent |= <uint64_t>1 << <int>i
            step += 1

    def __dealloc__(self):
        for slot in range(self.slot_count):
            release(self.slots[slot])
        PyMem_Free(self.code)
        PyMem_Free(self.operands)
        PyMem_Free(self.arguments)
        PyMem_Free(self.slots)

    def run(self, list values not None, observer=None):
        """Feed `values`, run, and return the fetched tensors. None stands for a dead value.

        `observer(position, ran, outputs, nanoseconds)` is called after each instruction.
        """
        if self.running or len(values) != len(self.feeds):
            raise RuntimeError("An executor does one run at a time, with a value for each feed.")
        self.running, self.observer, self.last_look = True, observer, 0
        try:
            for slot, tensor in zip(self.feeds, values):
                if tensor is not None:
                    self.put(slot, retain((<NativeTensor?>tensor).value))
            with nogil:
                self.execute()
            return [
                wrap(retain(self.slots[slot])) if self.slots[slot] else None
                for slot in self.fetches
            ]
        finally:
            for i in range(self.constant_count, self.slot_count):
                self.put(i, NULL)
            self.running, self.observer = False, None

    cdef int execute(self) except -1 nogil:
        cdef Instruction* step
        cdef bint ran
        cdef bint observed = self.observer is not None
        cdef int64_t started = 0
        self.position = 0
        while self.position < self.length:
            step = &self.code[self.position]
            if observed:
                started = nanoseconds()
            if step.opcode == MERGE:
                ran = self.merge(step)
            elif step.opcode == REPEAT:
                ran = self.count_live(step.inputs) > 0
            else:
                ran = self.all_live(step.inputs) and self.all_live(step.guards)
                if ran and step.opcode == COMPUTE:
                    self.compute(step)
                elif ran and step.opcode == SWITCH:
                    self.put(step.outputs.at[self.side(step)], self.share(step, 0))
                elif ran:
                    self.put(step.outputs.at[0], self.share(step, 0))
            if observed:
                self.report(step, ran, nanoseconds() - started)
            if step.opcode == REPEAT and ran:
                self.look_for_ctrl_c(1000)
                self.position = step.jump
                continue
            for i in range(step.drops.count):
                self.put(step.drops.at[i], NULL)
            self.position += 1
        return 0

    cdef inline int compute(self, Instruction* step) except -1 nogil:
        cdef Call call
        call.input_count, call.output_count = step.inputs.count, step.outputs.count
        call.inputs, call.outputs = self.arguments, self.arguments + call.input_count
        call.spent = step.spent
        for i in range(call.input_count):
            call.inputs[i] = self.slots[step.inputs.at[i]]
        if not fits(step.bound, call.inputs, call.input_count):
            self.rebind(step, &call)
        if not run_native(step.bound, &call):
            with gil:
                (<Routine>self.routines[self.position]).run_reference(&call)
        for i in range(call.output_count):
            self.put(step.outputs.at[i], call.outputs[i])
        return self.look_for_ctrl_c(step.bound.work)

    cdef int rebind(self, Instruction* step, Call* call) except -1 with gil:
        cdef Routine routine = self.routines[self.position]
        cdef Binding binding = routine.binding_for(call.inputs, call.input_count)
        if binding.bound.output_count != call.output_count:
            raise ValueError(f"it would have {binding.bound.output_count} outputs")
        self.bindings[self.position] = binding
        step.bound = &binding.bound
        return 0

    cdef inline int side(self, Instruction* step) except -1 nogil:
        cdef Value* predicate = self.slots[step.inputs.at[1]]
        if predicate.kind != BOOL or predicate.size != 1:
            with gil:
                raise ValueError(f"the predicate must be one boolean, not {predicate.size} values")
        return (<uint8_t*>predicate.data)[0] != 0

    cdef inline int merge(self, Instruction* step) except -1 nogil:
        cdef Value* index
        for i in range(step.inputs.count):
            if self.slots[step.inputs.at[i]] != NULL:
                self.put(step.outputs.at[0], self.share(step, i))
                if step.outputs.count > 1:
                    index = new_value(INT32, 0, NULL)
                    if index == NULL:
                        raise MemoryError()
                    (<int32_t*>index.data)[0] = i
                    self.put(step.outputs.at[1], index)
                return True
        return False

    cdef inline bint all_live(self, Slots slots) noexcept nogil:
        return self.count_live(slots) == slots.count

    cdef inline int count_live(self, Slots slots) noexcept nogil:
        cdef int live = 0
        for i in range(slots.count):
            live += self.slots[slots.at[i]] != NULL
        return live

    cdef inline Value* share(self, Instruction* step, int i) noexcept nogil:
        """A share of input `i`. At its last use, that is the slot's own share."""
        cdef Value* value = self.slots[step.inputs.at[i]]
        if i < 64 and (step.spent >> i) & 1:
            self.slots[step.inputs.at[i]] = NULL
            return value
        return retain(value)

    cdef inline void put(self, int slot, Value* value) noexcept nogil:
        release(self.slots[slot])
        self.slots[slot] = value

    cdef inline int look_for_ctrl_c(self, Py_ssize_t work) except -1 nogil:
        self.work += work
        if self.work < WORK_BETWEEN_LOOKS_AT_THE_CLOCK:
            return 0
        self.work = 0
        cdef int64_t now = nanoseconds()
        if self.last_look == 0:
            self.last_look = now
        elif now - self.last_look > NANOSECONDS_BETWEEN_LOOKS_FOR_CTRL_C:
            self.last_look = now
            with gil:
                PyErr_CheckSignals()
        return 0

    cdef int report(self, Instruction* step, bint ran, int64_t elapsed) except -1 with gil:
        for i in range(step.outputs.count):
            self.arguments[i] = self.slots[step.outputs.at[i]]
        self.observer(self.position, ran, wrap_all(self.arguments, step.outputs.count), elapsed)
        return 0


cdef int* lay_out(Slots* slots, numbers, int* free) except NULL:
    slots.count, slots.at = len(numbers), free
    for i, number in enumerate(numbers):
        free[i] = number
    return free + slots.count
