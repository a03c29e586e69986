"""Whether the two surfaces took the ink alike."""

from estampage.joins.edges.traits import SURFACE_TRAITS
from estampage.joins.evidence.kind import AGAINST, Evidence, Wording
from estampage.messages import tr_later

SURFACE = Evidence(
    tr_later("surface"),
    Wording(
        tr_later("The surfaces look alike."),
        tr_later("The surfaces look different."),
        tr_later("The surfaces say little."),
    ),
    "quick",
    {f"{name}_difference": AGAINST for name in SURFACE_TRAITS},
    lambda meeting: meeting.differences(SURFACE_TRAITS),
    media=("ink",),
)
