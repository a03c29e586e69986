"""What a join search is better for: the scans' readings, the estimates of properties, and the duplicates."""

from estampage.collection import Collection
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.search import check_duplicates
from estampage.workflows.duplicates.stored import requested_method
from estampage.workflows.estimates.asking import is_worth_reading, read_and_estimate
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.signs.stages import first_reading


def read_and_check_duplicates(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> None:
    """Prepare the pieces, read and classify them, and search for duplicates, where that is undone.

    A new scan's picture is decoded once for all three. One that cannot be read is passed over.
    """
    stages = features_stage(requested_method(collection)), first_reading(is_worth_reading)
    prepare(collection, along_with=stages, scheduler=scheduler, progress=progress)
    read_and_estimate(collection, scheduler=scheduler, progress=progress)
    check_duplicates(collection, scheduler=scheduler, progress=progress)
