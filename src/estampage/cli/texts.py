"""`estampage texts`: search and show transcriptions and drafts."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.cells import cell_len

from estampage.cli.property_options import with_property_options
from estampage.cli.terminal import (
    Author,
    CollectionFolder,
    CsvFile,
    ReportFile,
    WorkingSet,
    console,
    progress_bar,
)
from estampage.messages import enumeration, sentences, tr

if TYPE_CHECKING:
    from estampage.workflows.texts.search import TextHits

PRINTED, PRINTED_BESIDE_FILE = 200, 20
WIDEST_BEFORE_KEYWORD = 40

app = typer.Typer(help=tr("Search, compare and restore transcriptions and drafts."), no_args_is_help=True)
FragmentId = Annotated[str, typer.Argument(metavar="FRAGMENT", help=tr("An id or alias."))]


@app.command(help=tr("Find a phrase in any spelling, and show each hit in its inscription."))
@partial(with_property_options, help_=tr("Only fragments of which this is known or likely."))
def find(
    folder: CollectionFolder,
    phrase: Annotated[
        str,
        typer.Argument(
            help=tr(
                "? is any one sign, * any run of signs, ^ the start and $ the end. "
                "AND, OR and NOT combine phrases."
            )
        ),
    ] = "",
    diviner: Annotated[str, typer.Option(help=tr("Only inscriptions of this diviner, such as 賓."))] = "",
    date: Annotated[str, typer.Option(help=tr("Only inscriptions of this day, such as 癸巳 or 癸."))] = "",
    book: Annotated[str, typer.Option(help=tr("Only fragments of this book."))] = "",
    working_set: WorkingSet = "",
    csv: CsvFile = None,
    report: ReportFile = None,
    **limits: str,
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.corpus import texts_stamp
    from estampage.workflows.texts.search import find_phrase

    with Collection(folder) as collection:
        with progress_bar() as progress:
            hits = find_phrase(
                collection,
                phrase,
                diviner=diviner,
                date=date,
                book=book,
                working_set=working_set,
                progress=progress,
                **limits,
            )
        _give(hits, csv, report)
        if not texts_stamp(collection):
            console.print(
                tr("There are no texts yet. Add a table of transcriptions, or run `estampage read`.")
            )


@app.command(help=tr("List a fragment's parallels: those that share its rare wording, best first."))
def like(
    folder: CollectionFolder,
    fragment: FragmentId,
    top: Annotated[int, typer.Option(min=1, help=tr("How many to list."))] = 50,
    csv: CsvFile = None,
    report: ReportFile = None,
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.search import find_parallels

    with Collection(folder) as collection:
        with progress_bar() as progress:
            hits = find_parallels(collection, fragment, top=top, progress=progress)
        _give(hits, csv, report)


@app.command(help=tr("Rank the fragments that may be of one bone, by their texts and properties alone."))
def partners(
    folder: CollectionFolder,
    fragments: Annotated[
        list[str] | None, typer.Argument(metavar="[FRAGMENT]...", help=tr("Ids or aliases. With none, all."))
    ] = None,
    top: Annotated[int, typer.Option(min=1, help=tr("How many to list for each fragment."))] = 20,
    csv: CsvFile = None,
    report: ReportFile = None,
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.texts.partners import find_text_partners

    with Collection(folder) as collection:
        with progress_bar() as progress:
            found = find_text_partners(collection, fragments or (), top=top, progress=progress)
        if csv:
            found.write_table(csv)
        if report:
            found.write_report(report)
        for one in found.best(PRINTED if fragments and not (csv or report) else PRINTED_BESIDE_FILE):
            console.print(f"{one.score:4.1f}  {one.a}  {one.b}  {sentences(one.reasons)}")
        console.print(tr("Partners listed: {total:,}.", total=len(found)))


@app.command(help=tr("Propose what a fragment's inscriptions have lost, and say on what grounds."))
def restore(folder: CollectionFolder, fragment: FragmentId) -> None:
    from estampage.collection import Collection
    from estampage.texts.parts import PART_NAMES
    from estampage.workflows.texts.restoring import restore_text

    with Collection(folder) as collection, progress_bar() as progress:
        inscriptions = restore_text(collection, fragment, progress=progress)
    for one in inscriptions:
        console.print(f"{one.label}  {one.restored}")
        console.print(
            "    " + "  ".join(f"{tr(PART_NAMES[name])} {text}" for name, text in one.formula.items())
        )
        for sign in one.signs:
            offered = enumeration(f"{label} {probability:.0%}" for label, probability in sign.candidates)
            console.print(f"    {sign.context}  {offered}  {'  '.join(sign.grounds)}")
    if any(one.signs for one in inscriptions):
        console.print(tr("⟦ ⟧ marks the machine's proposals. Nothing was changed."))
    else:
        console.print(tr("There is nothing to propose."))


@app.command(help=tr("List or change the signs that searches of this collection take for one word."))
def variants(
    folder: CollectionFolder,
    groups: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GROUP]...", help=tr("Signs to add as one word, such as 戓=馘.")),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help=tr("Take these groups off the list."))] = False,
    author: Author = "",
) -> None:
    from estampage.collection import Collection
    from estampage.workflows.signs.variants import change_variants, typed_group, variant_groups

    with Collection(folder) as collection:
        if groups:
            change_variants(collection, () if remove else groups, groups if remove else (), author=author)
        listed = variant_groups(collection)
    for group in listed:
        console.print(typed_group(group))
    console.print(tr("Groups of variants besides the shipped ones: {count:,}.", count=len(listed)))


@app.command(help=tr("Show the text of a fragment, or of its whole group across the seams."))
def show(folder: CollectionFolder, fragment: FragmentId) -> None:
    from estampage.collection import Collection
    from estampage.names import SIDE_SIGNS
    from estampage.workflows.texts.groups import group_texts

    with Collection(folder) as collection:
        texts, (own, named) = group_texts(collection, fragment), collection.fragment_and_side(fragment)
    for text in texts:
        mark = SIDE_SIGNS[text.side] if len(texts) > 1 or text.side != "obverse" else ""
        for one in text.inscriptions:
            console.print(f"{'+'.join(one.ids)}{mark}  {one.text}")
    for side in (one for one in own.sides if named in ("", one.side)):
        for source, lines in list(side.transcriptions.items())[1:]:
            for line in lines:
                console.print(f"{own.label(side.side)} [{source}]  {line}")
        for column, cell in side.notes.items():
            console.print(f"{own.label(side.side)} ({column})  {cell}")
    if not texts:
        label = own.label(named) if named else own.id
        console.print(tr("{id} has no text: it has no transcription, and no sign is read.", id=label))


def _give(hits: "TextHits", csv: Path | None, report: Path | None) -> None:
    if csv:
        hits.write_table(csv)
    if report:
        hits.write_report(report)
    shown = hits[: PRINTED_BESIDE_FILE if csv or report else PRINTED]
    sides = [
        ["".join(f"«{part}»" if matches else part for part, matches in own) for own in hit.aligned]
        for hit in shown
    ]
    lefts = [cell_len(hit.label) + cell_len(before) for hit, (before, _) in zip(shown, sides, strict=True)]
    # The keywords stand in one column, unless a long inscription pushes its own further.
    widest = min(max(lefts, default=0), WIDEST_BEFORE_KEYWORD)
    for hit, (before, after), left in zip(shown, sides, lefts, strict=True):
        start = (
            f"{hit.label}  {' ' * (widest - left)}"
            if hit.score is None
            else f"{hit.score:.2f}  {hit.label}  "
        )
        console.print(start + before + after + (f"  [{hit.source}]" if hit.source else ""))
    console.print(tr("Inscriptions found: {total:,}.", total=len(hits)))
    if len(shown) < len(hits) and not csv:
        console.print(tr("The first {count:,} are shown. --csv writes them all.", count=len(shown)))
