"""Random sequences of steps by three colleagues, against a model that knows which scans are truly one bone.

`ESTAMPAGE_SEQUENCES=2500 ESTAMPAGE_SEED=1 pytest tests/collection/test_sequences.py` runs many more than
usual. Give each core a seed of its own.
"""

import os
import tempfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from estampage import Collection
from estampage.web.app import create_app
from estampage.web.guard import Access

from .sequences.bones import PEOPLE, make_collections
from .sequences.describing import Describing
from .sequences.exchanging import Exchanging
from .sequences.judging import Judging
from .sequences.naming import Naming


class Colleagues(Naming, Describing, Judging, Exchanging):
    pass


@pytest.fixture
def start():
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        make_collections(Path(folder))
        yield Path(folder)


@pytest.fixture
def client(start):
    """The page's routes, called without a socket. Each scholar puts their own collection behind them."""
    with Collection(start / PEOPLE[0]) as collection:
        app = create_app(collection, access := Access())
        headers = {"authorization": f"Bearer {access.token}"}
        with TestClient(app, "http://127.0.0.1:8000", headers=headers) as made:
            yield made


def test_no_sequence_of_steps_fuses_bones_or_leaves_colleagues_apart_unawares(start, client):
    chosen = settings(
        max_examples=int(os.environ.get("ESTAMPAGE_SEQUENCES", 30)),
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # Shrinking takes minutes. The failing sequence is printed as it was run.
    )
    machine = seed(int(os.environ.get("ESTAMPAGE_SEED", 0)))(lambda: Colleagues(start, client))
    run_state_machine_as_test(machine, settings=chosen)
