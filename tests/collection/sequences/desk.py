"""The base of the state machine: three scholars, each with a fresh copy of their collection."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize

from estampage.collection.derived import derive_afresh

from .bones import NAMES, PEOPLE
from .scholar import Scholar

who, which, names, yes_or_no = st.integers(0, 2), st.integers(0, 7), st.sampled_from(NAMES), st.booleans()


class Desk(RuleBasedStateMachine):
    def __init__(self, start, client):
        super().__init__()
        self.start, self.client, self.folder = start, client, Path(tempfile.mkdtemp(dir=start))
        self.people = [self.new_scholar(name, name) for name in PEOPLE]
        self.serial = count()
        self.ever_together = set()
        """Each two pictures that have shared a fragment in anybody's collection."""

    def new_scholar(self, copy_of, name):
        return Scholar(shutil.copytree(self.start / copy_of, self.folder / name), name, self.client)

    @initialize(named=st.sampled_from([True, True, False]))
    def choose_authors(self, named):
        for one in self.people:
            one.author *= named

    def teardown(self):
        try:
            assert [derive_afresh(one.collection.database) for one in self.people] == [0, 0, 0]
        finally:
            for one in self.people:
                one.close()
            shutil.rmtree(self.folder)

    def person(self, number):
        self.ever_together.update(*(one.seen.together for one in self.people))
        return self.people[number]

    def were_ever_linked(self, pair):
        """Whether two pictures were brought together, if only by way of others, or not at the same time."""
        linked = {min(pair)}
        while more := {one for other in self.ever_together if other & linked for one in other} - linked:
            linked |= more
        return pair <= linked


def with_companions(state, pictures):
    """Some pictures, and all that share their fragments."""
    return set(pictures).union(*(pair for pair in state.together if pair & set(pictures)))
