"""Whether the two surfaces took the ink alike."""

from estampage.joins.edges.traits import SURFACE_TRAITS
from estampage.joins.evidence.kind import AGAINST, SeamEvidence, Wording
from estampage.messages import tr_later

SURFACE = SeamEvidence(
    tr_later("surface"),
    Wording(
        tr_later("The surfaces look alike."),
        tr_later("The surfaces look different."),
        tr_later("The surfaces say little."),
    ),
    "quick",
    {f"{name}_difference": AGAINST for name in SURFACE_TRAITS},
    lambda batch: batch.differences(SURFACE_TRAITS),
    media=("ink",),
)
