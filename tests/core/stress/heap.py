"""What this process holds in memory, without the freed space that its allocators keep."""

import ctypes
import gc
import sys


class _Mallinfo(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in [
            "arena",
            "ordblks",
            "smblks",
            "hblks",
            "hblkhd",
            "usmblks",
            "fsmblks",
            "uordblks",
            "fordblks",
            "keepcost",
        ]
    ]


def in_use():
    """Python counts its small objects. Larger ones, and SQLite's memory, come from glibc's malloc."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    heap = mallinfo()
    return {"objects": sys.getallocatedblocks(), "megabytes": (heap.uordblks + heap.hblkhd) / 10**6}
