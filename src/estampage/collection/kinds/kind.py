"""What a kind of decision is, and one change of a decision."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar, cast

from annotated_types import Interval, Len

from estampage.collection.scans import is_fragment_key
from estampage.errors import EstampageError
from estampage.messages import tr

Value = TypeVar("Value")

Number = Annotated[float, Interval(ge=-1e9, le=1e9)]
Point = tuple[Number, Number]
Line = Annotated[list[Point], Len(2)]
Ring = Annotated[list[Point], Len(3)]
Matrix = Annotated[list[Number], Len(6, 6)]


@dataclass(frozen=True, eq=False)
class Kind(Generic[Value]):
    """One sort of thing that people decide. A subject has one standing value of each kind."""

    name: str
    title: str
    """A template that names it to people."""
    shape: Any
    """The type that pydantic checks each value against."""
    about: Literal["scan", "fragment", "pair", "collection"]
    """What a subject is: a scan's or fragment's key or a `pair_subject`, perhaps with an `item`; any name."""
    shared: bool = True
    """Whether colleagues get it. Others mean something only in their own collection."""
    refers_to: Callable[[Value], str] | None = None
    """The key of a fragment that a value names."""

    def keys_of(self, subject: str, value: Value | None) -> tuple[str | None, str | None]:
        """The scans or fragments, two at most, that must exist for a decision to stand."""
        if self.about == "collection":
            return None, None
        if self.about == "pair":
            first, _, second = subject.partition(" ")[0].partition("+")
            return first, second
        return subject.partition(" ")[0], self.refers_to(value) if self.refers_to and value else None

    def may_name(self, key: str, place: int) -> bool:
        """Whether a key is of the right sort to stand first, or second, among `keys_of`."""
        return self.about == "pair" or is_fragment_key(key) == (self.about == "fragment" or place == 1)

    def checked(self, value: object) -> Any:
        """A value from outside, as the log would give it back."""
        return json.loads(self.to_json(cast(Value, value)))

    def to_json(self, value: Value | None) -> str:
        """The value as it is logged. Raises `EstampageError` if it has not this kind's shape."""
        if value is None:
            return "null"
        try:
            checked = self._adapter.validate_json(json.dumps(value, allow_nan=False), strict=True)
        except ValueError as error:
            shown = json.dumps(value, ensure_ascii=False)[:80].encode(errors="replace").decode()
            raise EstampageError(
                tr("{value} is not a valid value for: {kind}.", value=shown, kind=tr(self.title))
            ) from error
        return str(self._adapter.dump_json(checked).decode())

    @cached_property
    def _adapter(self) -> Any:
        from pydantic import TypeAdapter

        return TypeAdapter(self.shape)


class Change(NamedTuple):
    """A new value for a subject. None withdraws the decision."""

    kind: Kind[Any]
    subject: str
    value: Any


def item_subject(key: str, item: str) -> str:
    """The subject for one of a scan's many aliases, columns or signs."""
    return f"{key} {item}"


def pair_subject(key_a: str, key_b: str) -> str:
    """The subject for two scans or two fragments, whichever comes first."""
    return "+".join(sorted((key_a, key_b)))
