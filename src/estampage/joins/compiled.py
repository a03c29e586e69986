"""How the hot loops are compiled."""

from numba import njit

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}

compiled = njit(**_OPTIONS)
inner = njit(**_OPTIONS, forceinline=True, _nrt=False)
"""For functions that allocate nothing. Counting their arrays' references would cost more than their work."""
