import os
import shutil

import pytest
from hypothesis import settings

# Before any import, and for the commands that tests start, whatever this computer speaks.
os.environ["ESTAMPAGE_LANGUAGE"] = "en"

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the indexes of sign catalogues out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ESTAMPAGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A folder of simulated scans with `catalogue.csv`, and each id's bone and pose on it."""
    from estampage.workflows.demo import simulate_scans

    folder = tmp_path_factory.mktemp("scans")
    return folder, simulate_scans(folder, bones=3, strays=3, seed=1)


@pytest.fixture(scope="session")
def searched_folder(simulated, tmp_path_factory):
    from estampage.collection import Collection
    from estampage.workflows.joins.search import find_joins
    from estampage.workflows.scans.add import add

    folder = tmp_path_factory.mktemp("searched")
    with Collection(folder, create=True) as collection:
        add(collection, [simulated[0] / "catalogue.csv"])
        find_joins(collection, pictures_only=True)
    return folder


@pytest.fixture
def searched(searched_folder, tmp_path):
    """A collection of the simulated scans, already searched for joins, that a test may change."""
    from estampage.collection import Collection

    with Collection(shutil.copytree(searched_folder, tmp_path / "bones")) as collection:
        yield collection


@pytest.fixture(scope="session")
def amend():
    """Sets fields of a scan, by its key, as a table would: `amend(bones, key, fragment="A", dpi=600)`."""
    from estampage.collection import Step
    from estampage.messages import Message
    from estampage.workflows.scans.adding.corrections import Corrections
    from estampage.workflows.scans.adding.summary import AddSummary

    def amend(collection, key, **fields):
        summary = AddSummary()
        corrections = Corrections(collection, Step(Message("Amend")), summary)
        corrections.want(collection.scan(key), {"dpi_source": "person"} | fields)
        corrections.take()
        assert not summary.failures

    return amend


@pytest.fixture(scope="session")
def link():
    """Logs a verdict on two scans as duplicates, by their keys, without looking at their pictures."""
    from estampage.collection import kinds, pair_subject
    from estampage.messages import Message

    def link(collection, a, b, verdict="accepted", **more):
        value = {"verdict": verdict, "a": a, "b": b, "relation": "", "b_to_a": None} | more
        with collection.step(Message("Link")):
            collection.decide(kinds.DUPLICATE, pair_subject(a, b), value)

    return link
