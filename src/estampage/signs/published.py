"""The published ways of comparing signs, chosen by name and options."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.signs.matching import Method

PUBLISHED = ("hoosc", "isomap")


def published_method(name: str, options: Mapping[str, Any] | None = None) -> Method:
    """Make the method `hoosc` or `isomap`, with some fields of `Hoosc` or `Isomap` set. None sets nothing.

    Raises `EstampageError` for another name, another method's option, or a value out of range.
    """
    from estampage.signs.hoosc import Hoosc
    from estampage.signs.isomap import Isomap

    if name not in PUBLISHED:
        raise EstampageError(tr("There is no method {name}: choose encoder, hoosc or isomap.", name=name))
    kind = Hoosc if name == "hoosc" else Isomap
    given = {option: value for option, value in (options or {}).items() if value is not None}
    for option in given.keys() - {field.name for field in fields(kind)}:
        raise EstampageError(tr("The method {name} has no option {option}.", name=name, option=option))
    if {"neighbours", "epsilon"} <= given.keys():
        raise EstampageError(tr("ISOMAP links signs either by neighbours or by epsilon, not by both."))
    return kind(**given)
