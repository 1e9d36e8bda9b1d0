"""The C library's allocator, which decides much of a worker's resident memory."""

import ctypes
import platform

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_allocator() -> None:
    """Call before starting threads. By default each Kafka thread keeps a heap of its own, and faults it in again."""
    if _GLIBC:
        mallopt = _GLIBC.mallopt
        mallopt(_ARENA_MAX, 1)
        # Fetches and batches reuse the heap. A snapshot is larger, so its memory goes back at once.
        mallopt(_MMAP_THRESHOLD, 8 << 20)
        mallopt(_TRIM_THRESHOLD, 32 << 20)


def give_back_free_memory() -> None:
    """The heap keeps its gaps resident, though nothing large can use them."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
