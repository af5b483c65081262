from minitf_c.node cimport Node


cdef Node without_unread(Node entry, dict watched)
cdef bint any_large(tuple tensors)
