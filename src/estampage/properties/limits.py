"""Choosing fragments by their properties."""

from collections.abc import Mapping
from functools import lru_cache

from estampage.errors import EstampageError
from estampage.messages import enumeration, tr
from estampage.properties import PROPERTIES
from estampage.properties.property import Property, Value, read_value
from estampage.properties.values import Values, property_of

Limits = Mapping[str, str]
"""The wanted text under the name or the key of each property. An empty text limits nothing."""
LIKELY, POSSIBLE = 0.5, 0.05


def wanted_values(limits: Limits) -> list[tuple[Property, Value]]:
    """Read limits as values. Raises `EstampageError` if one names no property."""
    wanted = []
    for name, text in limits.items():
        if not (prop := property_of(name)):
            known = enumeration(prop.key for prop in PROPERTIES)
            raise EstampageError(
                tr("There is no property {name}. Choose from {known}.", name=name, known=known)
            )
        value = read_value(prop, text)
        if value.probabilities or not value.understood:
            wanted.append((prop, value))
    return wanted


def has_values(values: Values, wanted: list[tuple[Property, Value]]) -> bool:
    """Say whether a fragment is on record with all the wanted values, or is likely to have them."""
    return all(prop.name in values and _has(prop, values[prop.name], value) for prop, value in wanted)


def may_have_values(values: Values, wanted: list[tuple[Property, Value]]) -> bool:
    """Say whether nothing that is known of a fragment rules out the wanted values."""
    return all(prop.name not in values or _may_have(prop, values[prop.name], value) for prop, value in wanted)


@lru_cache(maxsize=4096)
def _has(prop: Property, value: Value, wanted: Value) -> bool:
    named, probability = _named(prop, value)
    if not wanted.understood:
        return prop.spelling(named) == prop.spelling(wanted) and probability >= LIKELY
    if (subgroup := prop.subgroup(wanted)) and (subgroup not in prop.subgroup(named) or probability < LIKELY):
        return False
    shares = (
        share
        for name, share in value.probabilities
        if any(prop.includes(one, name) for one in wanted.classes)
    )
    return sum(shares) >= LIKELY - 1e-9


@lru_cache(maxsize=4096)
def _may_have(prop: Property, value: Value, wanted: Value) -> bool:
    # Texts that are not understood, such as another culture's periods, can still be told from each other.
    named, probability = _named(prop, value)
    if not wanted.understood:
        return (value.understood and not value.probabilities) or prop.spelling(named) == prop.spelling(wanted)
    own, other = prop.subgroup(named), prop.subgroup(wanted)
    if own not in other and other not in own and 1 - probability < POSSIBLE:
        return False
    shares = (
        share
        for name, share in value.probabilities
        if any(prop.may_coincide(one, name) for one in wanted.classes)
    )
    return not value.probabilities or sum(shares) >= POSSIBLE


def _named(prop: Property, value: Value) -> tuple[Value, float]:
    """Return the value whose text names a fragment's subgroup, and how sure that is."""
    if value.own_group:
        return read_value(prop, value.own_group.name), value.own_group.probability
    return value, 1.0
