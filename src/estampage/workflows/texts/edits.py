"""Type or change the transcription of one side of a fragment."""

from collections.abc import Sequence

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.messages import Message, tr, tr_later
from estampage.texts.transcription import transcription_fault
from estampage.workflows.scans.sides import text_changes


def set_transcription(
    collection: Collection,
    id_: str,
    inscriptions: str | Sequence[str],
    *,
    source: str = "",
    seen: Sequence[str] | None = None,
    author: str = "",
) -> list[str]:
    """Keep these inscriptions, exactly as typed, as the text of one side. None at all withdraws the text.

    The side is the one that the name gives, as in `合5549反`, or else the fragment's `main_side`. A `source`
    names another editor, whose text stands beside the user's own.

    Returns a sentence on each inscription that cannot be parsed, which is kept all the same. With `seen`, the
    text that the person was shown, it raises `EstampageError` if that has changed meanwhile.
    """
    typed = inscriptions.splitlines() if isinstance(inscriptions, str) else inscriptions
    lines, source = [line for line in typed if line.strip()], " ".join(source.split())
    with collection.gate():
        fragment, side = collection.fragment_and_side(id_)
        own = fragment.side(side or fragment.main_side)
        shown = own.transcriptions.get(source, ()) if source else own.transcription
        if seen is not None and list(shown) not in (list(seen), lines):
            raise EstampageError(tr("This was changed elsewhere meanwhile. Look again at how it now stands."))
        with collection.step(
            Message(tr_later("Transcribe {id}"), {"id": fragment.label(own.side)}), author=author
        ):
            collection.apply(text_changes(collection, fragment, own.side, lines, source))
    return [
        tr("Inscription {number} is kept as plain text. {fault}", number=number, fault=fault)
        for number, fault in enumerate(map(transcription_fault, lines), 1)
        if fault
    ]
