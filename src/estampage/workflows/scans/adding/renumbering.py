"""Pieces that were cut out before their numbers could be read get them when the page is split again."""

import re
from collections.abc import Sequence

from estampage.collection import Collection, Scan, Step
from estampage.messages import listing, tr
from estampage.workflows.scans.adding.corrections import Corrections
from estampage.workflows.scans.adding.summary import AddSummary

_PLACE_NAME = re.compile(r"-p?\d+$")


def renumber(
    collection: Collection, read: Sequence[tuple[Scan, Scan]], step: Step, summary: AddSummary
) -> None:
    """Take pairs of a piece as it was added and as its caption names it. A person's id or side stays."""
    corrections = Corrections(collection, step, summary)
    present = collection.scans_by_key(added.key for added, _ in read)
    unread = []
    for added, named in read:
        scan = present.get(added.key)
        if not scan or scan.fragment != added.fragment or not _PLACE_NAME.search(scan.fragment):
            continue
        if named.id_doubt:
            unread.append(scan.label)
        elif collection.claims(named.fragment):
            summary.notes.append(
                tr(
                    "{scan} is printed as {id}, which is taken, so it keeps its name.",
                    scan=scan.label,
                    id=named.fragment,
                )
            )
        else:
            cells = {name: cell for name, cell in named.metadata.items() if name not in scan.metadata}
            corrections.want(
                scan, {"fragment": named.fragment, "side": scan.side or named.side, "metadata": cells}
            )
    corrections.take()
    if unread:
        summary.notes.append(
            tr(
                "These keep their names, as their numbers are missing or doubtful: {names}.",
                names=listing(unread),
            )
        )
