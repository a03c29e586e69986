"""`estampage list`."""

from rich.cells import cell_len, set_cell_size

from estampage.cli.property_options import with_property_options
from estampage.cli.terminal import CollectionFolder, CsvFile, WorkingSet, console, progress_bar
from estampage.messages import tr, tr_later

# Besides the names of sides and media: the other words in the columns `medium` and `dpi_source`.
_WORDS = (
    tr_later("copy"),
    tr_later("table"),
    tr_later("option"),
    tr_later("tag"),
    tr_later("page"),
    tr_later("manifest"),
    tr_later("ruler"),
    tr_later("person"),
    tr_later("book"),
    tr_later("assumed"),
)


@with_property_options
def command(
    folder: CollectionFolder, csv: CsvFile = None, working_set: WorkingSet = "", **limits: str
) -> None:
    """List the scans with their sizes, and what is known or estimated of each piece."""
    from estampage.collection import Collection
    from estampage.exchange.table_kinds import SCANS
    from estampage.workflows.properties import with_properties
    from estampage.workflows.scans.adding.numbers import ID_DOUBTS
    from estampage.workflows.scans.listing import columns_of, list_scans

    with Collection(folder) as collection, progress_bar() as progress:
        rows = with_properties(
            collection, list_scans(collection, working_set=working_set, progress=progress), limits
        )
    unpictured = sum(row["file"] is None for row in rows)
    if csv:
        SCANS.write(csv, rows, columns_of(rows))
    elif rows:
        widest = max(cell_len(row["id"]) for row in rows)
        lines = [
            f"{set_cell_size(row['id'], widest)}  {_word(row['side'], 7)}  {_word(row['medium'], 10)}  "
            f"{row['width_mm'] or '?':>5} x {row['height_mm'] or '?':>5} mm  "
            f"{row['dpi']:5g} dpi {_word(row['dpi_source'], 8)}  {row['file']}"
            + (f"  {row['sorted_as']}" if row["sorted_as"] else "")
            + (f"  ? {tr(ID_DOUBTS[row['id_doubt']])}" if row["id_doubt"] in ID_DOUBTS else "")
            if row["file"] is not None
            else f"{set_cell_size(row['id'], widest)}  {tr('no picture')}  {row['sorted_as']}".rstrip()
            for row in rows
        ]
        console.out("\n".join(lines))
    console.print(
        tr(
            "Scans: {scans:,}. Fragments: {fragments:,}.",
            scans=len(rows) - unpictured,
            fragments=len({row["id"] for row in rows}),
        )
    )
    if unpictured:
        console.print(tr("Fragments without a picture: {count:,}.", count=unpictured))


def _word(english: str, width: int) -> str:
    return set_cell_size(tr(english), width)
