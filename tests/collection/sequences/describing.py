"""Steps that give scales, sides and texts, by hand and through tables that are given back."""

import csv
from dataclasses import dataclass

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

import estampage
from estampage import EstampageError
from estampage.exchange.table_kinds import SCANS
from estampage.workflows.exporting.tables import export_transcriptions
from estampage.workflows.scans import edits
from estampage.workflows.scans.listing import columns_of, list_scans

from .bones import picture_of
from .desk import Desk, names, which, who, with_companions, yes_or_no
from .model import Model
from .scholar import Scholar

dpis = st.sampled_from([100, 104, 200])


@dataclass
class Exported:
    by: Scholar
    then: Model
    rows: list


class Describing(Desk):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.listings, self.transcriptions = [], []

    def new_line(self):
        return "卜貞" + chr(ord("丐") + next(self.serial))

    @rule(person=who, number=which, dpi=dpis, on_page=yes_or_no)
    def scale(self, person, number, dpi, on_page):
        one = self.person(person)
        scans = one.collection.scans_of(one.pick_id(number))

        def act():
            if on_page:
                return one.request("POST", "fragments/describe", scans=[scan.key for scan in scans], dpi=dpi)
            edits.describe_scans(one.collection, scans, dpi=dpi, author=one.author)

        one.attempt(act, one.seen.scaled(map(picture_of, scans), dpi), may_refuse=bool(one.seen.verdicts))

    @rule(person=who, number=which, side=st.sampled_from(["obverse", "reverse"]))
    def set_side(self, person, number, side):
        one = self.person(person)
        scan, before = one.pick_scan(number), one.seen
        if after := one.attempt(
            lambda: edits.describe_scans(one.collection, [scan], side=side, author=one.author)
        ):
            assert (after.pictures, after.sides) == (before.pictures, before.sides | {picture_of(scan): side})
            assert set().union(*after.texts.values()) == set().union(*before.texts.values())

    @rule(person=who, number=which, on_page=yes_or_no)
    def transcribe(self, person, number, on_page):
        one, line = self.person(person), self.new_line()
        scan = one.pick_scan(number)

        def act():
            if on_page:
                shown = one.collection.fragment(scan.key).side(scan.side).transcription
                return one.request("PUT", f"scans/{scan.key}/transcription", lines=[line], seen=shown)
            estampage.set_transcription(one.collection, scan.key, [line], author=one.author)

        one.attempt(act, one.seen.transcribed(picture_of(scan), line))

    def export(self, one, write):
        write(self.folder / "out.csv")
        with (self.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return Exported(one, one.seen, list(csv.DictReader(file)))

    def giving_back(self, table, edited_row=None, **cells):
        with (self.folder / "back.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, table.rows[0])
            writer.writeheader()
            writer.writerows(row | cells if row is edited_row else row for row in table.rows)

        def act():
            # A stale row may be refused, while the others are taken.
            summary = estampage.add(table.by.collection, self.folder / "back.csv", author=table.by.author)
            if summary.failures and Model.of(table.by.collection) == table.by.seen:
                raise EstampageError(summary.failures[0])

        return act

    @rule(person=who)
    def export_listing(self, person):
        rows = list_scans((one := self.person(person)).collection)
        self.listings.append(self.export(one, lambda path: SCANS.write(path, rows, columns_of(rows))))

    @rule(person=who)
    def export_transcriptions(self, person):
        if (one := self.person(person)).seen.texts:
            self.transcriptions.append(
                self.export(one, lambda path: export_transcriptions(one.collection, path))
            )

    @precondition(lambda self: self.listings or self.transcriptions)
    @rule(table=which, person=who)
    def give_back_unedited(self, table, person):
        tables = self.listings + self.transcriptions
        table = tables[table % len(tables)]
        # To a colleague, a table of transcriptions is news.
        one = self.person(person) if table in self.listings else table.by
        before = one.seen
        one.attempt(self.giving_back(Exported(one, table.then, table.rows)), before, may_refuse=True)
        assert one.seen == before

    @precondition(lambda self: self.listings)
    @rule(table=which, row=which, dpi=st.sampled_from([110, 120]))
    def edit_a_scale(self, table, row, dpi):
        table = self.listings[table % len(self.listings)]
        row, before = table.rows[row % len(table.rows)], table.by.seen
        picture = row["file"].rpartition("/")[2].removesuffix(".png")
        is_current = before.dpi.get(picture) == table.then.dpi[picture]
        expected = before.scaled([picture], dpi) if is_current else before
        may_refuse = not is_current or bool(before.verdicts) or before != table.then
        table.by.attempt(self.giving_back(table, row, dpi=dpi), expected, may_refuse=may_refuse)

    @precondition(lambda self: self.listings)
    @rule(table=which, row=which, name=names)
    def edit_an_id(self, table, row, name):
        table = self.listings[table % len(self.listings)]
        row, before = table.rows[row % len(table.rows)], table.by.seen
        picture = row["file"].rpartition("/")[2].removesuffix(".png")
        there = before.pictures.get(before.bearer(name), set())
        is_free = before.sides.get(picture) not in {before.sides[other] for other in there}
        asked = {picture, *with_companions(before, there)} if is_free else ()
        if after := table.by.attempt(self.giving_back(table, row, id=name), may_unite=asked):
            assert (after.dpi, after.sides) == (before.dpi, before.sides)
            assert before.id_of(picture) == table.then.id_of(picture) or after == before

    @precondition(lambda self: self.transcriptions)
    @rule(table=which, row=which)
    def edit_a_text(self, table, row):
        table, line = self.transcriptions[table % len(self.transcriptions)], self.new_line()
        row, before = table.rows[row % len(table.rows)], table.by.seen
        side = row["id"], row["side"] or "obverse"
        act = self.giving_back(table, row, transcription=line)
        if after := table.by.attempt(act):
            changed = [
                key for key in before.texts | after.texts if before.texts.get(key) != after.texts.get(key)
            ]
            assert (after.pictures, after.dpi, after.sides) == (before.pictures, before.dpi, before.sides)
            assert len(changed) <= 1
            for key in changed:  # The text replaced is the one that was exported, and on the same bone.
                assert (before.texts.get(key), after.texts[key]) == (table.then.texts.get(side), {line})
        assert before != table.then or table.by.seen.texts[side] == {line}
