"""A collection's own list of variant spellings, by which labels and phrases are searched."""

from collections.abc import Iterable

from estampage.collection import Change, Collection, kinds
from estampage.errors import EstampageError
from estampage.messages import Message, listing, tr, tr_later
from estampage.spelling import codes_of
from estampage.texts.transcription import parse_inscription

LONGEST_GROUP = 200


def variant_groups(collection: Collection) -> list[list[str]]:
    """List the groups of signs that the collection's searches take for one word, oldest first."""
    return [one.value for one in collection.decisions(kinds.VARIANTS)]


def change_variants(
    collection: Collection,
    add: Iterable[str] | str = (),
    remove: Iterable[str] | str = (),
    *,
    author: str = "",
) -> None:
    """Add and remove groups of signs that write one word, each typed as `戓馘` or `戓=馘`, in one step.

    Raises `EstampageError` for a group of fewer than two signs, or one to remove that is not on the list.
    """
    added, removed = (dict(map(_group, [own] if isinstance(own, str) else own)) for own in (add, remove))
    names = listing(["=".join(signs) for signs in (added | removed).values()])
    with collection.step(
        Message(tr_later("Change the variant spellings {names}"), {"names": names}), author=author
    ):
        listed = {one.subject for one in collection.decisions(kinds.VARIANTS)}
        for subject in removed.keys() - listed:
            raise EstampageError(
                tr("{group} is not on the collection's list.", group="=".join(removed[subject]))
            )
        changes = dict.fromkeys(removed) | {key: signs for key, signs in added.items() if key not in listed}
        collection.apply(Change(kinds.VARIANTS, subject, signs) for subject, signs in changes.items())


def typed_group(signs: Iterable[str]) -> str:
    """Write a group so that `change_variants` reads it back."""
    return "=".join(sign if len(sign) == 1 else f"{{{sign}}}" for sign in signs)


def _group(typed: str) -> tuple[str, list[str]]:
    """Read a group as its subject in the log, and its signs."""
    signs = [sign.label for sign in parse_inscription(typed[:LONGEST_GROUP]).signs if sign.is_on_bone]
    codes = {codes_of(sign) for sign in signs}
    if len(signs) < 2 or len(typed) > LONGEST_GROUP or any(len(own) > 1 for own in codes):
        raise EstampageError(
            tr(
                "{group} is no group of variants. Give two or more single signs, as in 戓=馘.",
                group=typed[:40],
            )
        )
    return "-".join(str(code) for (code,) in sorted(codes)), list(dict.fromkeys(signs))
