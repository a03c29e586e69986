"""What a join search is better for: the scans' readings, and their duplicates."""

from estampage.collection import Collection
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.search import check_duplicates
from estampage.workflows.duplicates.stored import requested_method
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.requested import requested_scans
from estampage.workflows.signs.stages import NEW_READING


def read_and_check_duplicates(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> None:
    """Prepare the pieces, read every scan but photographs, and search for duplicates, where that is undone.

    A new scan's picture is decoded once for all three. One that cannot be read is passed over.
    """
    unread = list(collection.scans_by_key(set(collection.scan_keys()) - requested_scans(collection)).values())
    to_read = [scan for scan in unread if scan.medium != "photograph"]
    stages = [features_stage(requested_method(collection)), *[NEW_READING] * (to_read == unread)]
    prepare(collection, along_with=stages, scheduler=scheduler, progress=progress)
    if to_read:
        Readings(collection, to_read, detect=True).compute(progress, scheduler)
    check_duplicates(collection, scheduler=scheduler, progress=progress)
