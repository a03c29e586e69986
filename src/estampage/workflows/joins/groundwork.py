"""What a join search is better for: the scans' readings, the estimates of properties, and the duplicates."""

from weakref import WeakKeyDictionary

from estampage.collection import Collection
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.search import check_duplicates
from estampage.workflows.duplicates.stored import requested_method
from estampage.workflows.estimates.asking import is_worth_reading, read_and_estimate
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.signs.requested import reading_state
from estampage.workflows.signs.stages import first_reading

_read_at: WeakKeyDictionary[Collection, object] = WeakKeyDictionary()
"""The state in which each open collection was last read in full, since finding what is unread is slow."""


def _state(collection: Collection) -> object:
    return collection.revision, reading_state(collection)


def read_and_check_duplicates(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> None:
    """Prepare the pieces, read and classify them, and search for duplicates, where that is undone.

    A new scan's picture is decoded once for all three. One that cannot be read is passed over.
    """
    stages = features_stage(requested_method(collection)), first_reading(is_worth_reading)
    prepare(collection, along_with=stages, scheduler=scheduler, progress=progress)
    if _read_at.get(collection) != _state(collection):
        read_and_estimate(collection, scheduler=scheduler, progress=progress)
        _read_at[collection] = _state(collection)
    check_duplicates(collection, scheduler=scheduler, progress=progress)
