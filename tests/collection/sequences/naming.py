"""Steps that change which scans there are, what they are called, and which are one fragment."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

import estampage
from estampage.workflows.scans import edits
from estampage.workflows.scans.numbering import correct_number

from .bones import LATE_PICTURES, PICTURES, picture_of
from .desk import Desk, names, which, who, with_companions, yes_or_no
from .model import number_of


class Naming(Desk):
    @rule(person=who, picture=st.sampled_from([*LATE_PICTURES, *PICTURES[1:4]]))
    def add(self, person, picture):
        one = self.person(person)
        before, sides_of_one = one.seen, {picture}
        if picture == "h00002F":  # It is the reverse of whatever has, or had, that number.
            held = one.collection.scans_held_by(one.collection.claims("合集2"), removed=True)
            sides_of_one |= set(map(picture_of, held))
        there = before.pictures.get(before.bearer("合集4"), ())
        if picture == "h00004" and "obverse" not in {before.sides[other] for other in there}:
            sides_of_one |= with_companions(before, there)
        if after := one.attempt(
            lambda: one.add(self.start / "scans" / f"{picture}.png"), may_unite=sides_of_one
        ):
            assert set(after.dpi) == {picture, *before.dpi}

    @rule(person=who, number=which, name=names, on_page=yes_or_no)
    def rename(self, person, number, name, on_page):
        one = self.person(person)
        scan = one.pick_scan(number)

        def act():
            if on_page:
                return one.request("POST", "fragments/rename", scan=scan.key, name=name)
            edits.rename(one.collection, scan.fragment, name, author=one.author)

        if one.attempt(act, one.seen.renamed(scan.fragment, name)):
            assert one.collection.claims(scan.fragment)

    @rule(person=who, number=which, name=names, on_page=yes_or_no)
    def correct_a_number(self, person, number, name, on_page):
        one = self.person(person)
        scan, before, bearer = one.pick_scan(number), one.seen, one.seen.bearer(name)
        picture, there = picture_of(scan), before.pictures.get(bearer, set())
        is_taken = bearer != scan.fragment and before.sides[picture] in {
            before.sides[other] for other in there
        }

        def act():
            if on_page:
                return one.request("POST", "fragments/number", scan=scan.key, name=name)
            correct_number(one.collection, scan, name, author=one.author)

        asked = {picture, *with_companions(before, there)}
        if after := one.attempt(act, None if is_taken else ..., may_unite=asked):
            assert after.bearer(name) == after.id_of(picture)
            for other in before.dpi.keys() - {picture}:
                assert after.id_of(other) == before.id_of(other), "Another scan moved"

    @rule(person=who, number=which, name=names)
    def alias(self, person, number, name):
        one = self.person(person)
        id_, before = one.pick_id(number), one.seen
        act = lambda: edits.set_aliases(one.collection, id_, [name], seen=[], author=one.author)  # noqa: E731
        if after := one.attempt(act, None if before.bearer(name, id_) else before):
            assert after.aliases[id_] == before.aliases[id_] | {name} - {id_}

    @rule(person=who, first=which, second=which, on_page=yes_or_no)
    def merge(self, person, first, second, on_page):
        one = self.person(person)
        ids, before = [one.pick_id(first), one.pick_id(second)], one.seen

        def act():
            if on_page:
                return one.request("POST", "fragments/merge", names=ids)
            edits.merge(one.collection, ids, author=one.author)

        if ids[0] != ids[1] and len(before.pictures) > 3:
            asked = with_companions(before, before.pictures[ids[0]] | before.pictures[ids[1]])
            one.attempt(act, before.merged(*ids), may_unite=asked)

    @rule(person=who, number=which, name=names)
    def split(self, person, number, name):
        one = self.person(person)
        before, noted = one.seen, one.notes()
        if not (
            scans := [scan for scan in one.collection.scans() if len(before.pictures[scan.fragment]) > 1]
        ):
            return
        scan = scans[number % len(scans)]
        taken = before.bearer(name, scan.fragment) or number_of(name) == number_of(scan.fragment)
        act = lambda: one.request("POST", "fragments/split", scan=scan.key, name=name)  # noqa: E731
        if after := one.attempt(act, None if taken else ...):
            own = {picture_of(scan)}
            assert after.pictures == before.pictures | {
                name: own,
                scan.fragment: before.pictures[scan.fragment] - own,
            }
            assert set().union(*after.texts.values()) == set().union(*before.texts.values())
            assert one.notes() == noted

    @rule(person=who, number=which)
    def remove(self, person, number):
        one = self.person(person)
        scan, before = one.pick_scan(number), one.seen
        expected = before.without(picture_of(scan))
        act = lambda: estampage.remove(one.collection, scan.key, author=one.author)  # noqa: E731
        if len(before.pictures) > 3 and one.attempt(act, expected):
            summary = one.collection.history(1)[0].summary
            assert all(
                id_ in summary for _, pair in before.verdicts.keys() - expected.verdicts for id_ in pair
            )
