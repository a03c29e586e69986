"""`estampage groups`."""

from estampage.cli.terminal import CollectionFolder, console
from estampage.messages import enumeration, tr


def command(folder: CollectionFolder) -> None:
    """List the groups that accepted and known joins form."""
    from estampage.collection import Collection
    from estampage.collection.join_sources import JoinSources
    from estampage.collection.verdicts import JoinRecord

    with Collection(folder) as collection:
        record, sources = JoinRecord(collection), JoinSources(collection)
    lines = []
    for ids, written in zip(record.groups(unscanned=True), record.written_groups(), strict=True):
        lines.append(written)
        for source, joined in sources.among(ids).items():
            parts = "; ".join(map(enumeration, joined))
            lines.append(f"    {source}" if joined == [ids] else f"    {source} ({parts})")
    console.print("\n".join(lines) or tr("No join has been accepted or imported yet."))
