"""`estampage groups`."""

from estampage.cli.terminal import CollectionFolder, console
from estampage.messages import tr


def command(folder: CollectionFolder) -> None:
    """List the groups that accepted and known joins form."""
    from estampage.collection import Collection
    from estampage.collection.verdicts import JoinRecord

    with Collection(folder) as collection:
        groups = JoinRecord(collection).written_groups()
    console.print("\n".join(groups) or tr("No join has been accepted or imported yet."))
