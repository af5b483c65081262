"""Where in the user's program is an op being made? Errors and pictures say so.

Every op on a tape asks, and the same few lines ask again and again. So the answers are kept, each
under a digest of the frames that it describes.
"""

import os
import threading

from libc.stdint cimport uint64_t


cdef extern from "frameobject.h":
    """
    #if PY_VERSION_HEX < 0x030B0000
    #define PyFrame_GetLasti(frame) (2 * (frame)->f_lasti)
    #endif
    static PyObject* or_none(PyFrameObject* frame) {
        return frame ? (PyObject*)frame : Py_NewRef(Py_None);
    }
    #define current_frame() or_none((PyFrameObject*)Py_XNewRef((PyObject*)PyEval_GetFrame()))
    #define caller_of(frame) or_none(PyFrame_GetBack((PyFrameObject*)(frame)))
    #define code_of(frame) ((PyObject*)PyFrame_GetCode((PyFrameObject*)(frame)))
    #define instruction_of(frame) PyFrame_GetLasti((PyFrameObject*)(frame))
    """
    object current_frame()
    object caller_of(frame)
    object code_of(frame)
    int instruction_of(frame)


cdef enum:
    KEPT = 509

cdef str library = os.path.dirname(os.path.dirname(__file__)) + os.sep + "minitf" + os.sep
cdef list judged = [None] * KEPT
cdef bint[KEPT] verdicts
cdef list answers = [None] * KEPT  # Each holds the objects whose addresses are in its digest.
cdef uint64_t[KEPT] digests


class _EagerScope(threading.local):
    prefix = ""  # Eager tensors have no names, but variables do, and pictures fold by it.


eager_scope = _EagerScope()


cdef inline size_t address(item):
    return <size_t><void*>item


cdef inline uint64_t mix(uint64_t digest, uint64_t number):
    return (digest ^ number ^ (digest >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline bint is_library(code) except -1:
    cdef size_t at = address(code) % KEPT
    if judged[at] is not code:
        verdicts[at] = (<str>code.co_filename).startswith(library)
        judged[at] = code
    return verdicts[at]


cdef inline tuple keep(uint64_t digest, tuple answer):
    digests[digest % KEPT] = digest
    answers[digest % KEPT] = answer
    return answer


cdef innermost():
    frame = current_frame()
    while frame is not None and is_library(code_of(frame)):
        if (caller := caller_of(frame)) is None:
            break
        frame = caller
    return frame


cpdef tuple users_line():
    """The innermost caller outside minitf, as (code object, line number)."""
    if (frame := innermost()) is None:
        return None
    code = code_of(frame)
    cdef uint64_t digest = mix(mix(1, address(code)), instruction_of(frame))
    if digests[digest % KEPT] == digest:
        return answers[digest % KEPT]
    return keep(digest, (code, frame.f_lineno))


cpdef size_t users_frame():
    """The address of the innermost frame outside minitf. Holding it would keep its locals alive."""
    return address(innermost())


cpdef tuple users_place(size_t outermost):
    """The name scope, then (code, instruction, frame) for each caller up to `outermost`."""
    prefix = eager_scope.prefix
    cdef uint64_t digest = describe_callers(outermost, mix(2, address(prefix)), None)
    if digests[digest % KEPT] == digest:
        return answers[digest % KEPT]
    cdef list place = [prefix]
    describe_callers(outermost, 0, place)
    return keep(digest, tuple(place))


cdef uint64_t describe_callers(size_t outermost, uint64_t digest, list place) except? 0:
    """Add each of the user's frames to `digest`, and to `place` if there is one."""
    frame = current_frame()
    while frame is not None:
        code = code_of(frame)
        if not is_library(code):
            digest = mix(mix(mix(digest, address(code)), instruction_of(frame)), address(frame))
            if place is not None:
                place.append((code, instruction_of(frame), address(frame)))
        frame = None if address(frame) == outermost else caller_of(frame)
    return digest
