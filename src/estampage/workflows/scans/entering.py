"""Fragments that are entered without a picture, as a catalogue's numbers and texts. Scans find them later."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from estampage.collection import Change, Collection, FragmentSide, kinds
from estampage.collection.kinds.scans import EntryValue
from estampage.collection.scans import entry_key
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import name_in_book
from estampage.parallel import in_blocks
from estampage.progress import Progress, silent
from estampage.workflows.scans.identity import checked_id

FRAGMENTS_AT_ONCE = 4000


@dataclass(frozen=True)
class NewFragment:
    """What a catalogue says of one fragment."""

    id: str
    sides: Sequence[FragmentSide] = ()
    """Each side's texts by source. Its `notes` are all its cells, period and material among them."""
    aliases: Sequence[str] = ()
    book: str = ""


def enter_fragments(
    collection: Collection, fragments: Sequence[NewFragment], progress: Progress = silent
) -> list[str]:
    """Within a step: found these fragments, and return their keys. The gate refuses a name that is taken."""
    keys: list[str] = []
    for block in in_blocks(fragments, FRAGMENTS_AT_ONCE):
        progress(tr("Entering fragments"), len(keys), len(fragments))
        keys += (new := _free_keys(collection, [name_in_book(checked_id(one.id), one.book) for one in block]))
        collection.apply(
            change for key, one in zip(new, block, strict=True) for change in _founding(key, one)
        )
    return keys


def _free_keys(collection: Collection, names: Sequence[str]) -> list[str]:
    """Make a key for each name that no earlier entry has. Raises `EstampageError` if two names are one."""
    keys, first = [entry_key(name) for name in names], dict[str, int]()
    for place, key in enumerate(keys):
        if first.setdefault(key, place) != place:
            raise EstampageError(tr("{a} and {b} are one number.", a=names[first[key]], b=names[place]))
    copy = 0
    while taken := collection.holders(keys):
        copy += 1
        keys = [entry_key(name, copy) if key in taken else key for name, key in zip(names, keys, strict=True)]
    return keys


def _founding(key: str, fragment: NewFragment) -> Iterator[Change]:
    """Give the decisions that found one fragment."""
    cells = {one.side: one.notes for one in fragment.sides if one.notes}
    aliases = [checked_id(alias) for alias in fragment.aliases]
    yield Change(
        kinds.ENTRY,
        key,
        EntryValue(id=checked_id(fragment.id), book=fragment.book, aliases=aliases, cells=cells),
    )
    for one in fragment.sides:
        for source, lines in one.transcriptions.items():
            if lines:
                yield Change(kinds.TRANSCRIPTION, kinds.side_subject(key, one.side, source), list(lines))
