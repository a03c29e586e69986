"""The seams of pieces as they lie. A card, the light table, a plate and a note all show these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Literal

from estampage.collection import Collection, Scan, Step, kinds, pair_subject
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict
from estampage.imaging.geometry import Pose
from estampage.joins.contact import Contact, may_touch, measure_contact
from estampage.messages import tr
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.pictures import with_measures
from estampage.workflows.joins.poses import candidate_at
from estampage.workflows.light_table.arrangements import as_accepted
from estampage.workflows.texts.groups import JoinedInscription, text_as_laid

SeamStatus = Literal["accepted", "moved", "known", "rejected", "retracted", "deferred", ""]
"""`moved` pieces are accepted, but do not lie as they were recorded. The empty status is undecided."""


@dataclass(frozen=True, eq=False)
class Seam:
    """Two pieces that touch or have a verdict. Their text and evidence are worked out when first read."""

    a: Placement
    b: Placement
    contact: Contact
    status: SeamStatus
    verdict: Verdict | None
    """The verdict on this very pair that gives it its status. Pieces that other joins unite have none."""
    step: Step | None
    """The step of that verdict, or of a retraction."""
    placed: bool
    """Whether the pose means anything: they touch, or lie as accepted. Else they only stand side by side."""
    _collection: Collection = field(repr=False)
    _candidate: Join | None = field(repr=False)

    @property
    def b_to_a(self) -> Pose:
        return self.a.pose.inverse() @ self.b.pose

    @property
    def through_others(self) -> bool:
        """Whether the two count as joined only because other joins unite them."""
        return self.status in (*JOINED, "moved") and self.verdict is None

    @property
    def to_scale(self) -> bool:
        return not (self.a.scan.unscaled or self.b.scan.unscaled)

    @cached_property
    def evidence(self) -> Join | None:
        """What a search found, if one proposed this very pose."""
        found = self._candidate or candidate_at(self._collection, self.a.scan, self.b.scan, self.b_to_a)
        return found and with_measures(found, self.contact)

    @cached_property
    def text(self) -> list[JoinedInscription]:
        """The inscriptions that run across it."""
        scans = [(one.scan, one.pose if self.placed else None) for one in (self.a, self.b)]
        return [one for one in text_as_laid(self._collection, scans) if len(one.ids) > 1]

    def measure_words(self) -> list[str]:
        """Give its length and gap as a sentence, if the pieces touch and have a scale."""
        if not (self.contact.length_mm and self.to_scale):
            return []
        values = {"length": self.contact.length_mm, "gap": self.contact.gap_mm}
        return [tr("They meet along {length:.0f} mm, {gap:.1f} mm apart.", **values)]

    def warnings(self, a: str, b: str) -> list[str]:
        """Give the sentences that must go with any picture of it, calling the pieces by these names."""
        words = []
        if area := self.contact.overlap_mm2:
            words.append(tr("{a} and {b} overlap by {area:.0f} mm².", a=a, b=b, area=area))
        if self.status == "rejected" and self.contact.is_seam:
            words.append(tr("{a} and {b} lie edge to edge, but were rejected as a join.", a=a, b=b))
        return words


def measure_seams(
    collection: Collection, pieces: Sequence[Placement], candidate: Join | None = None
) -> list[Seam]:
    """Measure every seam among some pieces, in the order of their pairs.

    If the first two pieces are those of a `candidate`, their seam comes first and has its evidence.
    """
    fragments = {piece.scan.fragment_key for piece in pieces}
    record, accepted = JoinRecord(collection, fragments), assemblies(collection, fragments)
    verdicts: dict[frozenset[str], list[Verdict]] = {}
    for one in record.verdicts:
        verdicts.setdefault(one.pair, []).append(one)
    seams = []
    for place, (a, b) in enumerate(combinations(pieces, 2)):
        ids, found = (a.scan.fragment, b.scan.fragment), None if place else candidate
        own = verdicts.get(frozenset(ids), [])
        if not (own or found or (may_touch(a.laid, b.laid) and not record.are_duplicates(*ids))):
            continue
        contact = measure_contact(a.laid, b.laid)
        if not (own or found or contact.touching):
            continue
        status: SeamStatus = record.status(*ids)
        verdict = _verdict_for(a.scan, b.scan, [one for one in own if one.status == status])
        step, lies_so = verdict.step if verdict else None, as_accepted(a, b, accepted)
        if status == "accepted" and not lies_so and (lies_so is False or contact.touching):
            status = "moved"
        elif not status and (step := _retraction(collection, a.scan, b.scan)):
            status = "retracted"
        placed = contact.touching or bool(lies_so or found)
        seams.append(Seam(a, b, contact, status, verdict, step, placed, collection, found))
    return seams


def _verdict_for(a: Scan, b: Scan, verdicts: list[Verdict]) -> Verdict | None:
    """Pick the verdict on these very scans, or else the newest on their fragments."""
    exact = [one for one in verdicts if {one.a.key, one.b.key} == {a.key, b.key}]
    return (exact or verdicts)[-1] if verdicts else None


def _retraction(collection: Collection, a: Scan, b: Scan) -> Step | None:
    """Find the step that withdrew an accepted or known join of two pieces, if that is the last word."""
    subjects = pair_subject(a.key, b.key), pair_subject(a.fragment_key, b.fragment_key)
    past = [one for subject in subjects for one in collection.log.past(kinds.JOIN.name, subject)]
    past = sorted((one for one in past if not one.step.undone), key=lambda one: one.id)
    verdicts = [one.value["verdict"] for one in past if one.value]
    return past[-1].step if verdicts[-1:] in (["accepted"], ["known"]) else None
