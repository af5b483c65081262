import enum

class Kind(enum.IntEnum):
    FLOAT32 = 0
    FLOAT64 = 1
    INT8 = 2
    INT16 = 3
    INT32 = 4
    INT64 = 5
    UINT8 = 6
    UINT16 = 7
    UINT32 = 8
    UINT64 = 9
    FLOAT16 = 10
    BOOL = 11
    STRING = 12
    VARIABLE = 13
    LIST = 14
