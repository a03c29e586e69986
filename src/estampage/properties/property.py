"""What a property must say about itself, and the value that a fragment has for it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from estampage.messages import enumeration, speaking, tr, tr_later
from estampage.names import fold
from estampage.properties.clues import Clues, Reason

Source = Literal["typed", "running head", "number", "duplicate", "group", "machine"]
"""From the source that counts first to the one that counts last."""
RUNNING_HEAD = "running head"
"""The metadata column that holds what a book prints above the fragment's page."""
LONGEST_TEXT = 200
"""A longer cell is a remark, and may name any class in passing."""
LEAST_PROBABILITY = 1 / 3
"""A less likely estimate is no answer."""
MOST_PROBABILITY = 0.99

_NOT_KNOWN = re.compile(
    r"[\W_]*(unknown|uncertain|undetermined|n/?a|nan|none|null|不明|不详|未详|未知|未定|待考|待定|无)?[\W_]*"
)


class OwnGroup(NamedTuple):
    """One of the user's own script groups, such as 典賓, in which `classify` placed a fragment."""

    name: str
    probability: float


@dataclass(frozen=True)
class Value:
    """A fragment's value for one property: a distribution over the property's classes, and its source."""

    probabilities: tuple[tuple[str, float], ...]
    """(class, probability), likeliest first. Empty if the text says nothing."""
    source: Source
    text: str = ""
    """As it was typed or printed. Empty if it was worked out."""
    understood: bool = True
    prior: tuple[tuple[str, float], ...] = field(default=(), repr=False)
    """Of an estimate: the classes' shares in its collection, if they were taken into account."""
    own_group: OwnGroup | None = field(default=None, repr=False)

    @classmethod
    def of(cls, weights: Mapping[str, float], source: Source, text: str = "") -> "Value":
        """Make a value whose probabilities are in proportion to the weights of some classes."""
        total, ranked = sum(weights.values()), sorted(weights.items(), key=lambda one: (-one[1], one[0]))
        return cls(tuple((name, weight / total) for name, weight in ranked if weight > 0), source, text)

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that are possible, likeliest first."""
        return tuple(name for name, _ in self.probabilities)


class Property(ABC):
    """One thing that a specialist sorts fragments by. Subclass it, and list an instance in `PROPERTIES`."""

    name: str
    label: str
    """Its heading in cards and tables, for `tr`."""
    headings: tuple[str, ...]
    """Its metadata columns, in lower case and simplified characters."""
    other_headings: tuple[str, ...] = ()
    """Columns that may state it in passing, as 左後甲 states a material. What else they say is no fault."""
    classes: Mapping[str, str] = {}
    """Each class with its name, for `tr`. Empty if they cannot be listed."""
    usual_shares: Mapping[str, float] = {}
    """The shares of the classes that `predict` takes for granted. Each collection then gets its own."""
    refines: str = ""
    """The name of a coarser property that says much the same. Only one of the two counts for a pair."""
    weighs_two_estimates = True
    """Whether it counts for a pair of which both values are the machine's."""
    agrees: str
    differs: str
    """Sentences for `tr`, with the slots `a` and `b`."""
    both_seem = tr_later("{property}: both seem to be {value}.")
    """Said of two estimates with the same likeliest class."""
    limit_help: str
    """What its option of `estampage join` does, for `tr`."""

    @property
    def key(self) -> str:
        """Its name as a keyword, a query parameter or a column."""
        return self.name.replace(" ", "_")

    @property
    def stamp(self) -> str:
        """Changes with how it predicts or weighs, to outdate rankings. Add a model's fingerprint."""
        return self.name

    @property
    def is_estimated(self) -> bool:
        """Whether the machine can predict it at all."""
        return type(self).predict is not Property.predict

    @abstractmethod
    def read(self, text: str) -> Collection[str] | None:
        """Return the classes that a folded text allows, or None if the text is not understood."""

    @abstractmethod
    def log_odds(self, a: str, b: str) -> float:
        """Return what two pieces of these classes add to the log odds of a join."""

    def from_number(self, id_: str, book: str) -> str:
        """Return what a catalogue number says by itself, as a text that `read` understands, or ""."""
        return ""

    def predict(self, clues: Clues) -> Mapping[str, Mapping[str, float]]:
        """Return the probability of each class under the key of each fragment for which it can tell."""
        return {}

    def explain(self, clues: Clues, key: str, classes: Sequence[str]) -> Sequence[Reason]:
        """Give the few reasons for and against an answer on a fragment of which `predict` can tell."""
        return ()

    def may_dispute(self, value: Value) -> bool:
        """Say whether the machine knows enough of a stated value to contradict it."""
        return True

    def narrowed(self, estimate: Mapping[str, float], known: Mapping[str, Value]) -> Mapping[str, float]:
        """Weigh an estimate's classes by what is on record of the fragment, and by its finer estimates."""
        return estimate

    def likeliest(self, value: Value) -> tuple[Sequence[str], float]:
        """Choose the class, or the classes, by which an estimate is reported, with their probability."""
        return value.classes[:1], value.probabilities[0][1]

    def cell(self, classes: Sequence[str], text: str = "") -> str:
        """Write some classes for a table, so that `read` understands them. `text` is how they were typed."""
        with speaking("en"):
            return self.class_names(classes).lower()

    def of_partner(self, name: str) -> Collection[str]:
        """Return the classes that a piece may have if it joins one of this class."""
        return (name,)

    def includes(self, outer: str, inner: str) -> bool:
        """Say whether every piece of the class `inner` is also of the class `outer`."""
        return outer == inner

    def may_coincide(self, a: str, b: str) -> bool:
        """Say whether one piece can be of both classes."""
        return a == b

    def spelling(self, value: Value) -> str:
        """Return one text for the ways to type a value. It keeps apart what is finer than a class."""
        return fold(value.text)

    def subgroup(self, value: Value) -> str:
        """Spell what a value's text says beyond its classes, as 典賓 does. Empty if it says no more."""
        return ""

    def estimate_words(self, value: Value) -> tuple[str, float]:
        """Name an estimate for people, and give its probability."""
        classes, probability = self.likeliest(value)
        name, probability = value.own_group or (self.class_names(classes), probability)
        return name, min(probability, MOST_PROBABILITY)

    def is_answer(self, value: Value) -> bool:
        """Say whether a value is worth showing: it is stated, or estimated as likely enough."""
        return value.source != "machine" or self.estimate_words(value)[1] >= LEAST_PROBABILITY

    def class_names(self, classes: Sequence[str]) -> str:
        """Name some classes in the reader's language."""
        return enumeration(tr(self.classes[name]) if self.classes else name for name in classes)

    def choices(self) -> list[tuple[str, str]]:
        """List what a filter offers: a text that `read` understands, and its name for people."""
        return [(name, tr(label)) for name, label in self.classes.items()]

    def words(self, value: Value) -> str:
        """Write a value as it was typed, or else by its classes. One that is not its own gets its source."""
        if value.source == "machine":
            name, share = self.estimate_words(value)
            return tr("{value} (estimated, {share:.0%})", value=name, share=share)
        text = value.text or self.class_names(value.classes)
        if value.source == "duplicate":
            return tr("{value} (from a duplicate)", value=text)
        return tr("{value} (from a joined piece)", value=text) if value.source == "group" else text


@lru_cache(maxsize=20_000)
def read_value(prop: Property, text: str, source: Source = "typed") -> Value:
    """Read a text as a value. One that allows every class, or that is not understood, says nothing."""
    text = text.strip()
    if len(text) > LONGEST_TEXT:
        return Value((), source, text, understood=False)
    folded = re.sub("[\u200b-\u200f\u2060\ufeff]", "", fold(text))
    classes = () if _NOT_KNOWN.fullmatch(folded) else prop.read(folded)
    if not classes or set(classes) == prop.classes.keys():
        return Value((), source, text, understood=classes is not None)
    return Value.of(dict.fromkeys(classes, 1), source, text)


def read_terms(text: str, terms: Mapping[str, Iterable[str]], filler: str) -> set[str] | None:
    """Collect the classes of the terms in a text. Return None if it holds anything but terms and filler.

    `terms` maps patterns to classes. Each is taken out of the text before the next is looked for.
    """
    found: set[str] = set()
    for pattern, classes in terms.items():
        text, count = re.subn(pattern, " ", text)
        found.update(classes if count else ())
    return None if re.sub(rf"{filler}|[\W_]", "", text) or not found else found
