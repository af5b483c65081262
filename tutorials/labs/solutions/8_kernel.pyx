"""Lab 8. Each part goes under the %%cython of the exercise that it names."""


# %% lab8_smooth
# cython: boundscheck=False, wraparound=False, cdivision=True
def smooth(const double[::1] x, double beta, double[::1] out):
    cdef Py_ssize_t i
    cdef double average = 0
    for i in range(x.shape[0]):
        average = beta * average + (1 - beta) * x[i]
        out[i] = average


# %% lab8_normalize
# cython: boundscheck=False, wraparound=False, cdivision=True
from libc.math cimport sqrt


def normalize(const double[:, ::1] x, double[:, ::1] out):
    cdef Py_ssize_t i, j, n = x.shape[1]
    cdef double mean, squares, scale
    for i in range(x.shape[0]):
        mean = squares = 0
        for j in range(n):
            mean += x[i, j]
        mean /= n
        for j in range(n):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = 1 / sqrt(squares / n + 1e-5)
        for j in range(n):
            out[i, j] = (x[i, j] - mean) * scale


# %% lab8_gradient
# cython: boundscheck=False, wraparound=False, cdivision=True
from libc.math cimport sqrt


def normalize_gradient(const double[:, ::1] g, const double[:, ::1] x, double[:, ::1] out):
    cdef Py_ssize_t i, j, n = x.shape[1]
    cdef double mean, squares, scale, mean_g, mean_gz
    for i in range(x.shape[0]):
        mean = squares = mean_g = mean_gz = 0
        for j in range(n):
            mean += x[i, j]
            mean_g += g[i, j]
        mean /= n
        mean_g /= n
        for j in range(n):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
            mean_gz += g[i, j] * (x[i, j] - mean)
        scale = 1 / sqrt(squares / n + 1e-5)
        mean_gz *= scale / n
        for j in range(n):
            out[i, j] = scale * (g[i, j] - mean_g - (x[i, j] - mean) * scale * mean_gz)
