"""The strip network's opinion of the whole seam, read along its length."""

from estampage.joins.evidence.kind import FOR, SeamEvidence, Wording
from estampage.joins.evidence.seam_strips import seam_strips
from estampage.joins.seams.judging import judge_pictures
from estampage.messages import tr_later

SEAM_STRIP = SeamEvidence(
    tr_later("seam"),
    Wording(
        tr_later("Read along its length, the seam looks like a true one."),
        tr_later("Read along its length, the seam looks like a chance fit."),
        tr_later("A close look at the seam does not decide."),
    ),
    "close",
    {"strip_network": FOR},
    lambda batch: [judge_pictures(seam_strips(batch), batch.models.strip)],
    is_reason=lambda verdict, slots: False,
)
