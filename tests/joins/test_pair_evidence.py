from types import SimpleNamespace

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.evidence import KINDS, PAIR_EVIDENCE, pair_details
from estampage.joins.evidence.pair_batch import OnePair
from estampage.joins.models import SHIPPED
from estampage.joins.pair_evidence import weigh_pairs
from estampage.joins.search import SHOWN, posed_candidates
from estampage.properties.dating.size import Size
from estampage.properties.values import stated_values


def facts_of(library):
    periods = {0: "武丁", 1: "帝乙"}
    return SimpleNamespace(
        other_faces=np.full(len(library), -1),
        reverses=np.zeros(len(library), bool),
        older_scans={(0, 1): "乙8079"},
        texts=SimpleNamespace(log_odds=lambda a, b, poses, mirrored: poses[:, 0, 2] + 100 * mirrored),
        properties=lambda rows: [stated_values({"period": periods.get(row, "")}) for row in rows],
        writing_sizes=lambda rows: [Size(0.0, 0.0)] * len(rows),
        in_oracle_script=lambda rows: [True] * len(rows),
        phrase_across=lambda a, b, pose: "⟦卜⟧｜貞",
    )


def test_a_decoy_has_its_pieces_properties_and_text_but_no_older_scan(halves):
    library, pose = halves.library, Pose(0, -2, 0)
    candidates = posed_candidates([(1, 0, pose), (len(library) + 1, 0, pose), (2, 0, pose)])
    log_odds = weigh_pairs(candidates, library, SHIPPED, facts_of(library), mirror_images=None)
    assert (
        dict(zip(PAIR_EVIDENCE, log_odds.T.tolist(), strict=True)).items()
        >= {
            "catalogue": [-3, -3, 0],
            "text": [2, 102, 2],
            "older scan": [14, 0, 0],
        }.items()
    )


def test_every_kind_words_every_verdict_from_its_own_details(halves):
    pair = OnePair(1, 0, Pose(), halves.library, facts_of(halves.library))
    slots = {**dict.fromkeys(SHOWN, 1.0), **pair_details(pair, dict.fromkeys(PAIR_EVIDENCE, 1.0))}
    for verdict in ("opposes", "neutral", "supports"):
        words = {kind.name: kind.wording(verdict, slots) for kind in KINDS}
        assert len(set(words.values())) == len(KINDS)
    assert words["catalogue"] == "The period differs: 帝乙 against 武丁."
    assert words["text"] == "The text reads on across the seam: 卜｜貞."
    assert words["older scan"] == "Both lie side by side in 乙8079."
