"""What a join search is better for: the scans' readings, and their duplicates."""

from estampage.collection import Collection, Scan
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.search import check_duplicates
from estampage.workflows.duplicates.stored import requested_method
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.requested import requested_scans
from estampage.workflows.signs.stages import first_reading


def read_and_check_duplicates(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> None:
    """Prepare the pieces, read every scan but photographs, and search for duplicates, where that is undone.

    A new scan's picture is decoded once for all three. One that cannot be read is passed over.
    """
    stages = features_stage(requested_method(collection)), first_reading(_worth_reading)
    prepare(collection, along_with=stages, scheduler=scheduler, progress=progress)
    unread = collection.scans_by_key(set(collection.scan_keys()) - requested_scans(collection))
    if to_read := list(filter(_worth_reading, unread.values())):
        Readings(collection, to_read, detect=True).compute(progress, scheduler)
    check_duplicates(collection, scheduler=scheduler, progress=progress)


def _worth_reading(scan: Scan) -> bool:
    return scan.medium != "photograph"
