"""How the hot loops are compiled."""

from estampage.compiling import compiled_loop

_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}

compiled = compiled_loop(**_OPTIONS)
inner = compiled_loop(**_OPTIONS, forceinline=True, _nrt=False)
"""For functions that allocate nothing. Counting their arrays' references would cost more than their work."""


@inner
def wrapped(number: int, count: int) -> int:
    """Return `number % count` for a place on a ring. Most need no division, which is slow."""
    return number if 0 <= number < count else number % count
