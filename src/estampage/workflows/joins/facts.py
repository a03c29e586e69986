"""The evidence that comes from elsewhere than a pair's two pictures."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property

import numpy as np

from estampage.collection import Collection
from estampage.collection.cache import short_hash
from estampage.imaging.geometry import Pose
from estampage.joins.faces import other_face_log_odds
from estampage.joins.ranking.pairs import PAIR_EVIDENCE, pair_codes
from estampage.joins.ranking.pool import Pool
from estampage.joins.search import CANDIDATE, turned_round
from estampage.properties.traits import weigh_traits
from estampage.workflows.duplicates.links import side_by_side
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.texts.evidence import ScanTexts, join_texts, texts_digest

OLDER_SCAN_LOG_ODDS = 14.0
"""Set by judgement, not measured: enough to bring a pair with a middling seam to the top of the list."""


class GivenEvidence:
    """Of one collection, as it now is."""

    def __init__(self, collection: Collection, prepared: Prepared) -> None:
        self._collection, self._prepared, self._rows = collection, prepared, prepared.rows
        self._seen = side_by_side(collection)

    @property
    def stamp(self) -> str:
        """Changes with all that the evidence rests on, beyond the collection's revision."""
        return short_hash(sorted(astuple(seen) for seen in self._seen), texts_digest(self._collection))

    def __call__(self, candidates: np.ndarray, pool: Pool) -> np.ndarray:
        """(candidates, `PAIR_EVIDENCE`) log odds. Decoys get the same luck as real pairs."""
        weighers = {
            "other face": self._other_face,
            "catalogue": self._catalogue,
            "text": self._text,
            "older scan": self._older_scan,
        }
        return np.column_stack([weighers[name](candidates, pool) for name in PAIR_EVIDENCE])

    def suggested(self, row: int, count: int) -> dict[int, float]:
        """The rows that the text alone speaks for, best first, with its log odds."""
        if not self._texts:
            return {}
        rows, log_odds = self._texts.partners(row, 3 * count)
        allowed = self._rows.may_meet(row, rows)
        return dict(zip(rows[allowed][:count].tolist(), log_odds[allowed][:count].tolist(), strict=True))

    @cached_property
    def _texts(self) -> ScanTexts | None:
        if not texts_digest(self._collection):
            return None
        return join_texts(self._collection, self._rows.rows["scan"].astype(str).tolist()) or None

    @cached_property
    def witnesses(self) -> dict[str, str]:
        """Under the keys of two scans, in order and with a space between: an older scan that shows both."""
        return {" ".join(sorted((seen.a, seen.b))): seen.witness for seen in self._seen}

    @cached_property
    def witnessed(self) -> np.ndarray:
        """The `CANDIDATE`s, only posed, that older scans show in place."""
        posed = []
        for seen in self._seen:
            a, b = self._rows.row_of(seen.a), self._rows.row_of(seen.b)
            if a is not None and b is not None:
                pose = Pose.from_pixels(seen.b_to_a, self._collection.scan(seen.a).mm_per_px)
                posed.append((a, b, pose))
        return posed_candidates(posed)

    def _other_face(self, candidates: np.ndarray, pool: Pool) -> np.ndarray:
        fronts = np.column_stack([pool.real[candidates["a"]], candidates["b"]])
        backs, log_odds = self._rows.other_faces[fronts], np.zeros(len(candidates))
        for mirror in (False, True):
            places = np.flatnonzero((backs >= 0).all(axis=1) & (pool.is_mirror(candidates["a"]) == mirror))
            if not len(places):
                continue
            faces, own = np.stack([fronts[places], backs[places]]), None
            if mirror:
                rows, numbers = np.unique(faces[..., 0], return_inverse=True)
                faces[..., 0], own = numbers.reshape(2, -1), pool.mirrors(rows)
            turn, shift = candidates["turn"][places], candidates["shift"][places]
            log_odds[places] = other_face_log_odds(
                pool.library, faces[0], faces[1], turn, shift, pool.models, own=own
            )
        return log_odds

    def _catalogue(self, candidates: np.ndarray, pool: Pool) -> np.ndarray:
        rows, ends = np.unique(np.stack([pool.real[candidates["a"]], candidates["b"]]), return_inverse=True)
        profiles, of_row = np.unique(self._rows.rows["traits"][rows], axis=0, return_inverse=True)
        traits = [tuple(self._rows.texts[number] for number in profile) for profile in profiles.tolist()]
        codes, places = np.unique(pair_codes(*of_row.ravel()[ends.reshape(2, -1)]), return_inverse=True)
        log_odds = [sum(weigh_traits(traits[code >> 32], traits[code % 2**32])) for code in codes.tolist()]
        return np.array(log_odds)[places]

    def _text(self, candidates: np.ndarray, pool: Pool) -> np.ndarray:
        if not self._texts:
            return np.zeros(len(candidates))
        # The texts take the mirror image as the piece that moves.
        back = turned_round(candidates)
        turn, shift = back["turn"], back["shift"]
        poses = np.column_stack([turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag])
        return self._texts.log_odds(
            back["a"], pool.real[back["b"]], poses.reshape(-1, 2, 3), pool.is_mirror(back["b"])
        )

    def _older_scan(self, candidates: np.ndarray, _: Pool) -> np.ndarray:
        known = pair_codes(self.witnessed["a"], self.witnessed["b"])
        return OLDER_SCAN_LOG_ODDS * np.isin(pair_codes(candidates["a"], candidates["b"]), known)


def posed_candidates(posed: Sequence[tuple[int, int, Pose]]) -> np.ndarray:
    """`CANDIDATE`s that have only their rows and the pose from b to a."""
    candidates = np.zeros(len(posed), CANDIDATE)
    candidates["isn"] = candidates["eem_mm"] = np.nan
    candidates[["a", "b", "turn", "shift"]] = [
        (a, b, np.exp(1j * pose.angle), complex(pose.x_mm, pose.y_mm)) for a, b, pose in posed
    ]
    return candidates
