cpdef tuple users_line()
cpdef size_t users_frame()
cpdef tuple users_place(size_t outermost)
