"""What a join search is better for: the scans' readings, the estimates of properties, and the duplicates."""

from contextlib import suppress

from estampage.cache import Key, Shelf
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.features import features_stage
from estampage.workflows.duplicates.stored import requested_method, searched_as_it_is
from estampage.workflows.estimates.asking import is_worth_reading, read_and_estimate
from estampage.workflows.estimates.stored import estimates_stamp
from estampage.workflows.joins.preparing import file_states, prepare
from estampage.workflows.signs.stages import first_reading

READ_IN_FULL = Shelf[dict[str, list[int]]]("read-in-full", 1, flushed=False)
"""The state in which the collection was last read in full, since finding what is unread is slow.
Its value is the `file_states` of the scans that failed."""


def read_and_check_duplicates(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> None:
    """Prepare the pieces, read and classify them, and search for duplicates, where that is undone.

    A new scan's picture is decoded once for all three. One that cannot be read is passed over.
    """
    stages = features_stage(requested_method(collection)), first_reading(is_worth_reading)
    prepare(collection, along_with=stages, scheduler=scheduler, progress=progress)
    shelf, revision = collection.cache.open(READ_IN_FULL), collection.revision
    failed = shelf.get(Key.of("all", revision, estimates_stamp(collection)))
    if failed is None or failed != file_states(collection, failed):
        failed = file_states(
            collection, read_and_estimate(collection, scheduler=scheduler, progress=progress)
        )
        with suppress(EstampageError):  # A cache that cannot be written costs only time.
            shelf.put({Key.of("all", revision, estimates_stamp(collection)): failed})
    if not searched_as_it_is(collection):
        from estampage.workflows.duplicates.search import check_duplicates  # It loads FAISS.

        check_duplicates(collection, scheduler=scheduler, progress=progress)
