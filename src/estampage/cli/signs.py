"""`estampage signs`: look at, correct and search the signs of a collection, and map a catalogue."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from estampage.cli import sign_options as options
from estampage.cli.sign_options import CATALOGUE_HELP, ModelFile, notify
from estampage.cli.terminal import Author, CollectionFolder, CsvFile, ReportFile, console, progress_bar
from estampage.errors import EstampageError
from estampage.messages import tr

if TYPE_CHECKING:
    from estampage.collection import Collection, Scan

app = typer.Typer(
    help=tr("Show, correct and search the signs that were read; map a catalogue."), no_args_is_help=True
)
FragmentId = Annotated[str, typer.Argument(metavar="FRAGMENT", help=tr("An id or alias."))]
SignId = Annotated[str, typer.Argument(metavar="SIGN", help=tr("As `estampage signs show` lists it."))]


@app.command()
def show(folder: CollectionFolder, fragment: FragmentId) -> None:
    """List a fragment's signs in reading order, with the alternatives."""
    from estampage.collection import Collection
    from estampage.workflows.signs.reading import scan_signs

    with Collection(folder) as collection:
        for scan in collection.scans_named(fragment):
            signs = scan_signs(collection, scan)
            none = tr("{scan} has no signs. `estampage read` looks for them.", scan=scan.label)
            console.print(scan.label_with_medium if signs else none)
            for sign in signs:
                ranked = " ".join(one.label for one in sign.candidates)
                if sign.broken:
                    ranked = tr("broken: {labels}", labels=ranked)
                elif sign.unfamiliar:
                    ranked = tr("unlike the catalogue: {labels}", labels=ranked)
                line = tr("line {number}", number=sign.line + 1)
                console.print(f"  {line}  {sign.id}  {sign.written}  ({ranked})")


@app.command()
def confirm(
    folder: CollectionFolder,
    fragment: FragmentId,
    sign: SignId,
    label: Annotated[
        str | None,
        typer.Argument(help=tr("Any text; by default the reading shown. An empty one withdraws yours.")),
    ] = None,
    author: Author = "",
) -> None:
    """Give a sign its label. Reading again never changes it."""
    from estampage.collection import Collection
    from estampage.workflows.signs.edits import confirm_sign

    with Collection(folder) as collection:
        confirm_sign(collection, _scan_with(collection, fragment, sign), sign, label, author=author)
        console.print(tr("{step}.", step=collection.history(1)[0].summary))


@app.command()
def delete(folder: CollectionFolder, fragment: FragmentId, sign: SignId, author: Author = "") -> None:
    """Remove a box that is no sign. Reading again does not bring it back."""
    from estampage.collection import Collection
    from estampage.workflows.signs.edits import delete_sign

    with Collection(folder) as collection:
        delete_sign(collection, _scan_with(collection, fragment, sign), sign, author=author)
    console.print(tr("Deleted. `estampage undo` brings it back."))


@app.command()
def group(
    folder: CollectionFolder,
    fragment: FragmentId,
    signs: Annotated[list[str], typer.Argument(metavar="SIGN...", help=tr("In reading order."))],
    author: Author = "",
) -> None:
    """Make some signs one inscription, in this order. Reading again never changes it."""
    from estampage.collection import Collection
    from estampage.workflows.signs.ordering import group_signs

    with Collection(folder) as collection:
        group_signs(collection, scan := _scan_with(collection, fragment, signs[0]), signs, author=author)
        _print_inscription(collection, scan, signs[0])


@app.command()
def reverse(folder: CollectionFolder, fragment: FragmentId, sign: SignId, author: Author = "") -> None:
    """Read the columns of a sign's inscription the other way. Reading again never changes it."""
    from estampage.collection import Collection
    from estampage.workflows.signs.ordering import reverse_inscription

    with Collection(folder) as collection:
        reverse_inscription(collection, scan := _scan_with(collection, fragment, sign), sign, author=author)
        _print_inscription(collection, scan, sign)


@app.command()
def collect(
    folder: CollectionFolder,
    out: Annotated[Path, typer.Option(help=tr("The folder to write the catalogue to."), file_okay=False)],
) -> None:
    """Make a catalogue of the signs that were confirmed or aligned with a transcription."""
    from estampage.collection import Collection
    from estampage.workflows.signs.reports import write_own_catalogue

    with Collection(folder) as collection, progress_bar() as progress:
        count = write_own_catalogue(collection, out, progress)
    console.print(tr("Signs in the catalogue {folder}: {count:,}.", folder=out, count=count))


@app.command()
def find(
    folder: CollectionFolder,
    label: Annotated[str | None, typer.Option(help=tr("Find signs with this reading."))] = None,
    image: Annotated[
        Path | None, typer.Option(help=tr("Find signs like this picture or drawing of one."))
    ] = None,
    like: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FRAGMENT SIGN", help=tr("Find signs like this one."))
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help=tr("How many: by default all of a label, 50 like a picture."))
    ] = None,
    csv: CsvFile = None,
    report: ReportFile = None,
) -> None:
    """Show where else a sign occurs."""
    from estampage.collection import Collection, kinds
    from estampage.exchange.sign_files import sign_image
    from estampage.workflows.signs import search as sign_search
    from estampage.workflows.signs.reports import write_occurrences_report, write_occurrences_table
    from estampage.workflows.signs.requested import requested_scans

    if sum(given is not None for given in (label, image, like)) != 1:
        raise typer.BadParameter(tr("Give one of --label, --image and --like."))
    with Collection(folder) as collection:
        if not (requested_scans(collection) or collection.log.count([kinds.SIGN])):
            raise EstampageError(tr("{folder} has no signs yet. `estampage read` finds them.", folder=folder))
        if image:
            sought, found = (
                image.name,
                sign_search.occurrences_of_picture(collection, sign_image(image), top=top or 50),
            )
        elif like:
            scan = _scan_with(collection, *like)
            sought, found = (
                " ".join(like),
                sign_search.occurrences_of_sign(collection, scan, like[1], top=top or 50),
            )
        else:
            sought = label or ""
            found = sign_search.occurrences_of_label(collection, sought, top=top)
        if csv:
            write_occurrences_table(csv, found)
        if report:
            write_occurrences_report(report, collection, sought, found)
    for one in found[: 20 if csv or report else None]:
        console.print(f"{one.score:.2f}  {one.scan.label_with_medium}  {one.sign.id}  {one.sign.written}")
    console.print(tr("Occurrences of {sign}: {count:,}.", sign=sought, count=len(found)))


@app.command("map")
def map_catalogue(
    catalogue: Annotated[Path, typer.Argument(help=CATALOGUE_HELP)],
    report: Annotated[Path, typer.Option(help=tr("The HTML file to write."), dir_okay=False)],
    layout: Annotated[
        Literal["tsne", "isomap"],
        typer.Option(help=tr("tsne: the encoder's vectors. isomap: the greys, in three dimensions.")),
    ] = "tsne",
    model: ModelFile = None,
    neighbours: options.Neighbours = None,
    epsilon: options.Epsilon = None,
    low_grey: options.LowGrey = None,
    high_grey: options.HighGrey = None,
    size_px: options.SizePx = None,
) -> None:
    """Draw a catalogue as a map of thumbnails, like signs near each other."""
    from estampage.exchange.sign_files import read_catalogue
    from estampage.signs.encoder import Encoder
    from estampage.workflows.signs.reports import write_catalogue_map

    known, encoder = read_catalogue(catalogue, notify), Encoder(model) if model else None
    with progress_bar() as progress:
        write_catalogue_map(
            report,
            known,
            catalogue.name,
            layout=layout,
            encoder=encoder,
            progress=progress,
            neighbours=neighbours,
            epsilon=epsilon,
            low_grey=low_grey,
            high_grey=high_grey,
            size_px=size_px,
        )
    console.print(tr("The map is in {path}.", path=report))


def _scan_with(collection: "Collection", fragment: str, sign_id: str) -> "Scan":
    from estampage.workflows.signs.reading import placed_signs

    for scan in collection.scans_named(fragment):
        if any(sign.id == sign_id for sign in placed_signs(collection, scan)):
            return scan
    raise EstampageError(
        tr("There is no sign {sign} on {id}. `estampage signs show` lists them.", sign=sign_id, id=fragment)
    )


def _print_inscription(collection: "Collection", scan: "Scan", sign_id: str) -> None:
    from estampage.workflows.signs.reading import scan_inscriptions

    for one in scan_inscriptions(collection, scan):
        if any(sign.id == sign_id for sign in one.signs):
            console.print(f"{scan.label_with_medium}  {one.text}")
