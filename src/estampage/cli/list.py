"""`estampage list`."""

from estampage.cli.terminal import CollectionFolder, CsvFile, console, progress_bar
from estampage.messages import tr


def command(folder: CollectionFolder, csv: CsvFile = None) -> None:
    """List the scans with their sizes."""
    from rich.cells import cell_len

    from estampage.collection import Collection
    from estampage.exchange.tables import write_table
    from estampage.workflows.scans.listing import columns_of, list_scans

    with Collection(folder) as collection, progress_bar() as progress:
        rows = list_scans(collection, progress=progress)
    if csv:
        write_table(csv, columns_of(rows), rows)
    elif rows:
        widest = max(cell_len(row["id"]) for row in rows)
        lines = [
            f"{row['id']}{' ' * (widest - cell_len(row['id']))}  {row['side']:7}  {row['medium']:10}  "
            f"{row['width_mm'] or '?':>5} x {row['height_mm'] or '?':>5} mm  "
            f"{row['dpi']:5g} dpi {row['dpi_source']:8}  {row['file']}"
            for row in rows
        ]
        console.out("\n".join(lines))
    console.print(
        tr(
            "Scans: {scans:,}. Fragments: {fragments:,}.",
            scans=len(rows),
            fragments=len({row["id"] for row in rows}),
        )
    )
