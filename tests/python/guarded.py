"""Arrays beside inaccessible pages, so that a kernel that strays from its tensor crashes."""

import ctypes
import mmap

import numpy as np

mprotect = ctypes.CDLL(None).mprotect
mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def guarded(values, at_end, writable):
    """A copy that ends at such a page, or else starts at one."""
    page = mmap.PAGESIZE
    room = max(-(-values.nbytes // page), 1) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    start = page + (room - values.nbytes if at_end else 0)
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    assert mprotect(memory.ctypes.data, len(memory), 0) == 0
    access = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
    assert mprotect(memory.ctypes.data + page, room, access) == 0
    return copy


def poisoned(like, at_end):
    junk = np.full(like.nbytes, 0x5B, np.uint8).view(like.dtype).reshape(like.shape)
    return guarded(junk, at_end, writable=True)
