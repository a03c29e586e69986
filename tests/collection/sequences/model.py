"""All that a person sees of a collection, and what each step should make of it, without the log."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import combinations

from estampage.collection.verdicts import JoinRecord

from .bones import picture_of


def number_of(name):
    return re.sub("^h0+", "合集", name)


@dataclass
class Model:
    """The methods named for steps give the state after the step, or None if it must be refused."""

    pictures: dict
    aliases: dict
    dpi: dict
    sides: dict
    texts: dict
    """The inscriptions, by id and side."""
    verdicts: dict
    together: set = field(default_factory=set)
    """Each two pictures that share a fragment, even if removed."""

    @classmethod
    def of(cls, collection):
        fragments, record, scans = (
            collection.fragments(),
            JoinRecord(collection),
            collection.scans(removed=True),
        )
        return cls(
            {one.id: set(map(picture_of, one.scans)) for one in fragments},
            {one.id: set(one.aliases) for one in fragments},
            {picture_of(scan): scan.dpi for scan in scans if not scan.removed},
            {picture_of(scan): scan.view[0] for scan in scans if not scan.removed},
            {
                (one.id, side.side): set(side.transcription)
                for one in fragments
                for side in one.sides
                if side.transcription
            },
            {(one.kind, one.pair): one.status for one in record.verdicts + record.duplicates},
            {
                frozenset(map(picture_of, pair))
                for pair in combinations(scans, 2)
                if pair[0].fragment_key == pair[1].fragment_key
            },
        )

    def outcome(self, *, deferrals=True):
        """All that the model predicts."""
        verdicts = {key: one for key, one in self.verdicts.items() if deferrals or one != "deferred"}
        return self.pictures, self.dpi, self.sides, self.texts, verdicts

    def id_of(self, picture):
        return next((id_ for id_, own in self.pictures.items() if picture in own), None)

    def bearer(self, name, *but):
        """The id of the fragment that has a name, if any."""
        others = (id_ for id_ in self.pictures if id_ not in but)
        named = (id_ for id_ in others if number_of(name) in map(number_of, (id_, *self.aliases[id_])))
        return next(named, None)

    def renamed(self, old, new):
        return None if self.bearer(new, old) else self._with_ids({old: new})

    def merged(self, kept, other):
        between = {kind: status for (kind, pair), status in self.verdicts.items() if pair == {kept, other}}
        if between.get("join") == "accepted" or between.get("duplicate") == "rejected":
            return None
        for third in self.pictures:
            for kind in ("join", "duplicate"):
                statuses = {self.verdicts.get((kind, frozenset((one, third)))) for one in (kept, other)}
                if statuses == {"accepted", "rejected"}:
                    return None
        return self._with_ids({other: kept})

    def scaled(self, pictures, dpi):
        after = deepcopy(self)
        after.dpi |= dict.fromkeys(pictures, dpi)
        return after

    def transcribed(self, picture, line):
        after = deepcopy(self)
        after.texts[self.id_of(picture), self.sides[picture]] = {line}
        return after

    def with_verdict(self, kind, a, b, status):
        other_kind = "join" if kind == "duplicate" else "duplicate"
        pair, after = frozenset((a, b)), deepcopy(self)
        if status == "accepted" == self.verdicts.get((other_kind, pair)):
            return None
        if status == "deferred" and self.verdicts.get((kind, pair), status) != status:
            return None
        after.verdicts[kind, pair] = status
        after.verdicts = {key: status for key, status in after.verdicts.items() if status}
        return after

    def without(self, picture):
        after = deepcopy(self)
        del after.dpi[picture], after.sides[picture]
        after.pictures = {id_: own - {picture} for id_, own in self.pictures.items() if own != {picture}}
        after.texts = {key: lines for key, lines in self.texts.items() if key[0] in after.pictures}
        after.verdicts = {key: one for key, one in self.verdicts.items() if key[1] <= set(after.pictures)}
        return after

    def _with_ids(self, new):
        after = Model({}, {}, dict(self.dpi), dict(self.sides), {}, {})
        for old, own in self.pictures.items():
            after.pictures.setdefault(new.get(old, old), set()).update(own)
        for (old, side), lines in self.texts.items():
            after.texts.setdefault((new.get(old, old), side), set()).update(lines)
        for (kind, pair), status in sorted(self.verdicts.items(), key=lambda one: one[1] != "deferred"):
            if len(pair := frozenset(new.get(id_, id_) for id_ in pair)) == 2:
                after.verdicts[kind, pair] = status
        return after
