"""Learning a collection's own script groups, such as 典賓 and 賓三, and applying them to the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Collection
from estampage.hands.attribution import group_chances
from estampage.hands.design import Design, codes, lies_within
from estampage.hands.novelty import are_far
from estampage.hands.separation import Separation, separate
from estampage.messages import enumeration, tr
from estampage.parallel import in_blocks
from estampage.progress import Progress
from estampage.properties.clues import Writing
from estampage.properties.dating.traits import WritingTraits
from estampage.properties.property import LEAST_PROBABILITY, MOST_PROBABILITY, Value
from estampage.properties.script_group import ScriptGroup
from estampage.workflows.estimates.clues import FragmentClues
from estampage.workflows.estimates.stored import FRAGMENTS_PER_BLOCK, estimates
from estampage.workflows.hands.collection_signs import whole_bones
from estampage.workflows.properties import fragment_properties

FEWEST_OF_A_GROUP, MOST_OF_A_GROUP = 5, 400
MOST_GROUPS, MOST_UNLABELLED_LOOKED_AT = 40, 1000
PERMUTATIONS = 199
_SCRIPT_GROUP = ScriptGroup()


@dataclass(frozen=True)
class OwnGroups:
    """What was learnt from the script groups that are on record."""

    sizes: Mapping[str, int]
    """Under each group's name, how many fragments it was learnt from."""
    separation: Separation
    """On fragments that were held out, each with its duplicates and joins."""
    follow_books: bool
    """Whether each book or batch has only one of the groups."""
    placed: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    """Under the key of each other fragment that was placed, its group and the probability."""

    def sentences(self) -> list[str]:
        """Say how well the groups are told apart, and what came of it."""
        found, (low, high) = self.separation, self.separation.interval
        said = [
            tr(
                "Your own groups, {groups}: {accuracy:.0%} of the held-out fragments are placed rightly "
                "({low:.0%} to {high:.0%}; chance is {chance:.0%}).",
                groups=enumeration(f"{name} ({size:,})" for name, size in self.sizes.items()),
                accuracy=found.accuracy,
                low=low,
                high=high,
                chance=found.chance,
            )
        ]
        if not found.significant:
            return [*said, tr("That may be chance, so no other fragment was placed in them.")]
        said.append(tr("Other fragments placed in them: {count:,}.", count=len(self.placed)))
        if self.follow_books:
            said.append(tr("Each group comes from other books or batches, so the printing may play a part."))
        return said


def learn_own_groups(collection: Collection, progress: Progress) -> OwnGroups | None:
    """Learn the groups that are typed or printed. None unless at least two have enough inscribed pieces."""
    values = {key: own.get(_SCRIPT_GROUP.name) for key, own in fragment_properties(collection).items()}
    known = _references(collection, values)
    if len(groups := Counter(name for name, _ in known.values())) < 2:
        return None
    others = sorted(
        (key for key, one in values.items() if not one or one.source == "machine"), key=short_hash
    )
    references = [writing for _, writing in known.values()]
    traits = WritingTraits([*references, *_writing(collection, others[:MOST_UNLABELLED_LOOKED_AT]).values()])
    vectors, names = traits.of(references), [name for name, _ in groups.most_common()]
    fragments, bones = {one.key: one for one in collection.fragments(known)}, whole_bones(collection)
    units = codes([bones.get(fragments[key].id, fragments[key].id) for key in known])
    if units.max() < FEWEST_OF_A_GROUP:
        return None
    design = Design(
        tuple(names), np.array([names.index(name) for name, _ in known.values()]), {"bone": units}
    )
    separation = separate(vectors, design, permutations=PERMUTATIONS, progress=progress)
    books = [next((one.listed_book or one.batch for one in fragments[key].scans), "any") for key in known]
    placed = {}
    if separation.significant:
        classes = {name: own.classes for key, (name, _) in known.items() if (own := values[key])}
        for keys, unknowns in _vectors(collection, others, traits, progress):
            both = np.vstack([vectors, unknowns])
            chances = group_chances(both, design, separation) * np.bincount(design.labels)
            for key, row, far in zip(keys, chances, are_far(both, design), strict=True):
                share = row.max() / row.sum() * _share_within(values[key], classes)
                if not far and share >= LEAST_PROBABILITY:
                    placed[key] = names[row.argmax()], min(round(float(share), 3), MOST_PROBABILITY)
    return OwnGroups(dict(groups.most_common()), separation, lies_within(codes(books), design.labels), placed)


def _references(collection: Collection, values: Mapping[str, Value | None]) -> dict[str, tuple[str, Writing]]:
    """Choose the fragments to learn from. Return each one's group, as it is mostly typed, and its writing."""
    members: dict[str, dict[str, str]] = {}
    for key, value in values.items():
        if value and value.source in ("typed", "running head") and (value.classes or not value.understood):
            members.setdefault(_SCRIPT_GROUP.spelling(value), {})[key] = value.text
    largest = sorted((own for own in members.values() if len(own) >= FEWEST_OF_A_GROUP), key=len)[
        -MOST_GROUPS:
    ]
    references: dict[str, tuple[str, Writing]] = {}
    for own in largest if len(largest) > 1 else ():
        # One share of every group is taken, so that their sizes still say how common they are.
        count = max(10 * FEWEST_OF_A_GROUP, len(own) * MOST_OF_A_GROUP // len(largest[-1]))
        if len(written := _writing(collection, sorted(own, key=short_hash)[:count])) >= FEWEST_OF_A_GROUP:
            name = Counter(sorted(own.values())).most_common(1)[0][0]
            references |= {key: (name, writing) for key, writing in written.items()}
    return references


def _writing(collection: Collection, keys: Sequence[str]) -> dict[str, Writing]:
    """Return the writing of those of some fragments that the machine can judge."""
    judged = [key for key, own in estimates(collection, keys).items() if _SCRIPT_GROUP.name in own]
    return dict(FragmentClues(collection, collection.fragments(judged)).writing)


def _vectors(
    collection: Collection, keys: Sequence[str], traits: WritingTraits, progress: Progress
) -> Iterator[tuple[list[str], np.ndarray]]:
    """Yield the keys and the traits of the inscribed ones among some fragments, a block at a time."""
    done = 0
    for block in in_blocks(keys, 8 * FRAGMENTS_PER_BLOCK):
        if written := _writing(collection, block):
            yield list(written), traits.of(list(written.values()))
        progress(tr("Placing in your own groups"), done := done + len(block), len(keys))


def _share_within(estimate: Value | None, classes: Mapping[str, Sequence[str]]) -> float:
    """Return how likely a piece is to be of one of the own groups at all, or 0 if that is unlikely."""
    if not estimate or not all(classes.values()):
        return 1.0
    covered = {name for own in classes.values() for name in own}
    share = sum(probability for name, probability in estimate.probabilities if name in covered)
    return share if share >= 0.5 else 0.0
