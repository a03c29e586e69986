"""One person with a collection, and what must hold after anything that they do."""

from itertools import count

import estampage
from estampage import Collection, EstampageError
from estampage.collection import kinds
from estampage.web.workbench import Workbench

from .bones import TRUE_BONE
from .model import Model

_request_keys = count()


class Scholar:
    def __init__(self, folder, author, client):
        self.collection, self.author, self._client = Collection(folder), author, client
        self.collection.database.query("PRAGMA synchronous = OFF")
        self.collection.database.query("PRAGMA journal_mode = MEMORY")
        self._bench = None
        self.seen = Model.of(self.collection)
        self.last_step = None
        """The `uid` of the step last taken by `attempt`, and the state before it."""

    def close(self):
        if self._bench:
            self._bench.close()
        self.collection.close()

    def pick_id(self, number):
        return sorted(self.seen.pictures)[number % len(self.seen.pictures)]

    def pick_scan(self, number):
        scans = sorted(self.collection.scans(), key=lambda scan: scan.file)
        return scans[number % len(scans)]

    def notes(self):
        """Each verdict has a note of its own, by which it is traced."""
        return {
            one.step.note for kind in (kinds.JOIN, kinds.DUPLICATE) for one in self.collection.decisions(kind)
        }

    def add(self, path):
        if failures := estampage.add(self.collection, path, author=self.author).failures:
            raise EstampageError(failures[0])

    def request(self, method, path, **body):
        """Send a request as the page does when the first answer is lost: twice."""
        self._bench = self._client.app.state.workbench = self._bench or Workbench(
            self.collection, self.author
        )
        headers = {"idempotency-key": str(next(_request_keys))}
        first, second = (
            self._client.request(method, f"api/{path}", json=body, headers=headers) for _ in "12"
        )
        assert first.status_code in (200, 400) and second.json() == first.json(), first.text
        if first.status_code == 400:
            raise EstampageError(first.json()["error"])
        return first.json()

    def attempt(self, act, expected=..., *, may_refuse=False, may_unite=()):
        """Take a step, and check it against the `expected` state. Returns the new one, or None if refused.

        Of the pictures that are not truly one bone, only those in `may_unite` may come to share a fragment.
        """
        collection, before = self.collection, self.seen
        newest, noted = collection.history(1), self.notes()
        try:
            act()
        except EstampageError:
            assert (Model.of(collection), collection.history(1), self.notes()) == (before, newest, noted)
            # The model leaves the rules about whole groups to the tests of each rule.
            assert expected in (None, ...) or may_refuse or len(noted) > 1 or len(before.verdicts) > 1
            return None
        after = self.look(lambda pair: pair <= set(may_unite))
        assert expected is not None, "The step should have been refused"
        alone = len(noted) < 2  # Other verdicts may settle a deferral.
        assert expected is ... or after.outcome(deferrals=alone) == expected.outcome(deferrals=alone)
        steps = [step for step in collection.history(3) if step.id > newest[0].id]
        assert len(steps) == 1 or (not steps and after == before)
        for step in steps:
            self.last_step = step.uid, before
            assert step.author == self.author
            assert noted - self.notes() <= {one.note for one in collection.replaced_by(step)}
        return after

    def look(self, was_asked):
        """Note the present state. `was_asked` tells whether two pictures were meant to share a fragment."""
        collection, before = self.collection, self.seen
        self.seen = state = Model.of(collection)
        for pair in state.together - before.together:
            assert len({TRUE_BONE[one] for one in pair}) == 1 or was_asked(pair), f"{pair} were fused unasked"
        if (state.pictures, state.aliases) != (before.pictures, before.aliases):
            assert sum(map(len, state.pictures.values())) == len(state.dpi), "Two fragments have one id"
            for id_ in state.pictures:
                for name in (id_, *state.aliases[id_]):
                    assert not state.bearer(name, id_)
                    assert collection.fragment(name).id == id_
        return state
