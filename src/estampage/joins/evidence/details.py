"""What the kinds of evidence found for one pair, of which the costly parts wait until they are read."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any


class Details(Mapping[str, Any]):
    """A mapping in which a `partial` stands for its result, and is called when that is first read.

    A partial holds all that it needs, so it can be read after the collection has changed or closed.
    """

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> Any:
        if isinstance(value := self._values[name], partial):
            value = self._values[name] = value()
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy or pickle the results, and not the library that they come from."""
        return dict, (dict(self),)
