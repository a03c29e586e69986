"""Whether the outline runs on from one piece to the other, past each end of the seam."""

from estampage.joins.evidence.kind import EITHER, SeamEvidence, Wording
from estampage.messages import tr_later

_NAMES = [f"rim{end}_{name}" for end in (1, 2) for name in ("straight", "step_mm", "corner", "sharper")]

RIM = SeamEvidence(
    tr_later("rim"),
    Wording(
        tr_later("The outline runs on past the end of the seam."),
        tr_later("The outline does not run on past the seam."),
        tr_later("The outline at the seam's ends says little."),
    ),
    "quick",
    dict.fromkeys(_NAMES, EITHER),
    lambda batch: [batch.seams[name] for name in _NAMES],
    counts_in_holes=False,
)
