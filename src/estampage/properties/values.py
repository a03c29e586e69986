"""Finding a fragment's values: in its metadata, in its number, or in those of the same bone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from estampage.names import fold
from estampage.properties import PROPERTIES
from estampage.properties.property import RUNNING_HEAD, Property, Source, Value, read_value

Values = Mapping[str, Value]
"""A fragment's values, under the names of their properties. One that nothing states is absent."""
Prior = tuple[tuple[str, float], ...]


@lru_cache(maxsize=1024)
def heading_key(heading: str) -> str:
    """Spell a metadata column as `Property.headings` does."""
    return fold(heading).replace("_", " ").strip()


def property_of(heading: str) -> Property | None:
    """Find the property that a metadata column or a keyword names."""
    return next((prop for prop in PROPERTIES if heading_key(heading) in (prop.name, *prop.headings)), None)


def stated_values(metadata: Mapping[str, str], id_: str = "", book: str = "") -> dict[str, Value]:
    """Read a fragment's own values from its metadata and its number.

    The first source that says something counts. Failing that, a typed text is kept, to be shown.
    """
    cells, values = {heading_key(heading): cell for heading, cell in metadata.items() if cell}, {}
    for prop in PROPERTIES:
        typed = [read_value(prop, cells[heading]) for heading in prop.headings if heading in cells]
        value = _first_telling(typed) or _first_telling(_implied(prop, cells, id_, book))
        if value or typed:
            values[prop.name] = value or typed[0]
    return values


def unread_cells(metadata: Mapping[str, str]) -> list[tuple[str, str]]:
    """List the column and the text of each cell that belongs to a property and is not understood."""
    return [
        (heading, cell.strip())
        for heading, cell in metadata.items()
        if (prop := property_of(heading)) and not read_value(prop, cell).understood
    ]


def shared_values(members: Iterable[Values], source: Source) -> dict[str, Value]:
    """Pool the values of duplicates, or of a group's members, into those that pass to one that has none.

    Where the members disagree, every class that one of them allows stays possible.
    """
    members, shared = list(members), {}
    for prop in PROPERTIES:
        known = [value for own in members if (value := own.get(prop.name)) and value.probabilities]
        classes = {name for value in known for name in value.classes}
        if source == "group":
            classes = {other for name in classes for other in prop.of_partner(name)}
        if classes and classes != prop.classes.keys():
            texts = Counter(value.text for value in known if set(value.classes) == classes)
            text = min(texts, key=lambda text: (-texts[text], text), default="")
            shared[prop.name] = Value.of(dict.fromkeys(classes, 1), source, text)
    return shared


def completed(own: Values, further: Values) -> Values:
    """Add the `further` values to a fragment's own, wherever those say nothing."""
    return {**own, **further, **{name: value for name, value in own.items() if value.probabilities}}


def with_estimates(
    known: Values, estimates: Mapping[str, Mapping[str, float]], priors: Mapping[str, Prior]
) -> Values:
    """Add the machine's estimates to a fragment's values, wherever nothing is on record.

    `priors` are the collection's own shares of the classes. A typed text that is not understood, such as
    another culture's period, is not replaced.
    """
    values = dict(known)
    implied = {prop.refines for prop in PROPERTIES if prop.name in known and known[prop.name].probabilities}
    # The finer properties come first, so that the coarser ones can follow from them.
    for prop in sorted(PROPERTIES, key=lambda prop: not prop.refines):
        own, prior = known.get(prop.name), priors.get(prop.name, ())
        estimate = estimates.get(prop.name, prop.usual_shares if prop.name in implied else {})
        if estimate and (own is None or (own.understood and not own.probabilities)):
            adapted = {name: estimate[name] * share / prop.usual_shares[name] for name, share in prior}
            total = sum(adapted.values())
            shares = {name: weight / total for name, weight in adapted.items()} or estimate
            values[prop.name] = replace(Value.of(prop.narrowed(shares, values), "machine"), prior=prior)
    return values


def in_words(values: Values) -> dict[str, str]:
    """Write a fragment's values for people, under the name of every property. One text is not given twice."""
    words: dict[str, str] = {}
    for prop in PROPERTIES:
        own = prop.words(value) if (value := values.get(prop.name)) and prop.is_answer(value) else ""
        words[prop.name] = "" if own == words.get(prop.refines) else own
    return words


def _implied(prop: Property, cells: Mapping[str, str], id_: str, book: str) -> Iterable[Value]:
    """Yield what other columns and then the number say of a property."""
    for heading in prop.other_headings:
        if heading == RUNNING_HEAD and heading in cells:
            yield read_value(prop, cells[heading], "running head")
        elif heading in cells:
            yield replace(read_value(prop, cells[heading]), text="")
    if text := prop.from_number(id_, book):
        yield read_value(prop, text, "number")


def _first_telling(values: Iterable[Value]) -> Value | None:
    for value in values:
        if value.probabilities:
            return value
    return None
