"""Type or change a fragment's transcription."""

from collections.abc import Sequence

from estampage.collection import Collection, kinds
from estampage.errors import EstampageError
from estampage.messages import Message, tr, tr_later
from estampage.texts.transcription import transcription_fault


def set_transcription(
    collection: Collection,
    id_: str,
    inscriptions: str | Sequence[str],
    *,
    seen: Sequence[str] | None = None,
    author: str = "",
) -> list[str]:
    """Keep these inscriptions exactly as typed, in place of any others. None at all withdraws the text.

    Returns a sentence on each that cannot be parsed, which is kept all the same. With `seen`, the text that
    the person was shown, it raises `EstampageError` if that has changed meanwhile.
    """
    given = inscriptions.splitlines() if isinstance(inscriptions, str) else inscriptions
    lines, fragment = [line for line in given if line.strip()], collection.fragment(id_)
    with collection.step(Message(tr_later("Transcribe {id}"), {"id": fragment.id}), author=author):
        standing = list(collection.fragment(id_).transcription)
        if seen is not None and standing not in (list(seen), lines):
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))
        if lines != standing:
            # Fragments that were merged into this one brought their own texts.
            for one in collection.log.about(collection.held_keys([fragment.key]), [kinds.TRANSCRIPTION]):
                if one.subject != fragment.key or not lines:
                    collection.decide(kinds.TRANSCRIPTION, one.subject, None)
            if lines:
                collection.decide(kinds.TRANSCRIPTION, fragment.key, lines)
    return [
        tr("Inscription {number} is kept as plain text. {fault}", number=number, fault=fault)
        for number, fault in enumerate(map(transcription_fault, lines), 1)
        if fault
    ]
