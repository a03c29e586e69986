"""Large arrays and FAISS indexes in files that are mapped into memory, with as few copies as can be."""

import io
import mmap
from typing import Any

import numpy as np

LARGEST_RESIDENT_BYTES = 64 * 2**20


def release_pages(mapped: np.ndarray) -> None:
    """Hand the pages of a large array that is mapped from a file back to the system. It can still be read.

    They stay in its cache of files, but no longer count as this process's. Windows trims them by itself.
    """
    mapping: Any = getattr(mapped.base, "obj", None)
    if mapped.nbytes > LARGEST_RESIDENT_BYTES and hasattr(mapping, "madvise"):
        mapping.madvise(mmap.MADV_DONTNEED)


def load_faiss() -> Any:
    """Import FAISS, set for a caller that keeps every core busy by itself, with small queries."""
    import faiss

    faiss.omp_set_num_threads(1)
    faiss.cvar.distance_compute_blas_threshold = 1  # A matrix product finds the cells faster, even for few.
    return faiss


def packed_index(index: Any) -> np.ndarray:
    """Return the bytes of a FAISS index. `serialize_index` would hold them twice."""
    import faiss

    packed = io.BytesIO()
    faiss.write_index(index, faiss.PyCallbackIOWriter(packed.write))
    return np.frombuffer(packed.getbuffer(), np.uint8)


def unpacked_index(packed: Any) -> Any:
    """Return the FAISS index that a buffer holds. `deserialize_index` would first copy all of that."""
    import faiss

    stored, position = np.frombuffer(packed, np.uint8), 0

    def read(size: int) -> bytes:
        nonlocal position
        position += size
        return stored[position - size : position].tobytes()

    index = faiss.read_index(faiss.PyCallbackIOReader(read))
    release_pages(stored)
    return index
