import os
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

import joblib
import pytest

from estampage.cache import Cache, Results, Stage
from estampage.errors import EstampageError


class Bone(NamedTuple):
    key: str
    size: int


BONES = [Bone(f"{number:03}", number) for number in range(40)]


@pytest.fixture
def collection(tmp_path):
    return SimpleNamespace(folder=tmp_path, cache=Cache(tmp_path / "cache"))


@pytest.fixture
def stages():
    """An unstored picture, two stages that need it, and the list of what they computed."""
    calls = []

    def noted(name, compute, **more):
        return Stage(name, 1, lambda bone, job: calls.append(name) or compute(job), **more)

    def decode(job):
        if job.inputs < 0:
            raise EstampageError("torn")
        return job.inputs

    picture = noted("picture", decode, inputs=lambda _, bones: [one.size for one in bones], stored=False)
    area = noted("area", lambda job: job.get(picture) ** 2, needs=(picture,))
    both = noted("both", lambda job: (job.get(picture), job.get(area)), needs=(picture, area))
    return SimpleNamespace(picture=picture, area=area, both=both, calls=calls)


def test_stages_share_one_decoding_and_nothing_is_computed_twice(collection, stages):
    Results(collection, BONES, stages.both, stages.area).compute()
    assert dict(stages.both.values(collection, BONES)) == {one: [one.size, one.size**2] for one in BONES}
    assert stages.area.value(collection, BONES[3]) == 9
    assert Counter(stages.calls) == {"picture": 40, "area": 40, "both": 40}


def test_a_change_reaches_whatever_needs_it_and_nothing_else(collection, stages):
    assert stages.both.value(collection, Bone("a", 2)) == [2, 4]
    assert stages.both.value(collection, Bone("a", 3)) == [3, 9]
    for change in ({"version": 2}, {"settings": lambda: "another model"}):
        area = replace(stages.area, compute=lambda *_, change=change: list(change), **change)
        both = replace(stages.both, needs=(stages.picture, area))
        assert both.value(collection, Bone("a", 3)) == [3, list(change)]
    stages.calls.clear()
    assert replace(both, version=2).value(collection, Bone("a", 3)) == [3, ["settings"]]
    assert stages.calls == ["both", "picture"]


def test_a_stage_gets_only_what_it_declared(collection, stages):
    with pytest.raises(LookupError, match="picture"):
        replace(stages.both, needs=(stages.area,)).value(collection, BONES[0])


def test_a_failure_stops_no_other_and_is_tried_again(collection, stages):
    bones = [Bone("a", 2), Bone("b", -1), Bone("c", 3)]
    for _ in range(2):
        assert [str(value) for _, value in stages.area.values(collection, bones)] == ["4", "torn", "9"]
    assert stages.calls.count("area") == 4
    with pytest.raises(EstampageError, match="torn"):
        stages.area.value(collection, bones[1])


def test_a_stopped_run_goes_on_where_it_was(collection, stages):
    def stop(title, done, total):
        if done >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stages.area.values(collection, BONES, stop)
    reports = []
    stages.area.values(collection, BONES, lambda *report: reports.append(report))
    assert reports[-1] == ("Measuring", 30, 30)


def test_a_damaged_result_is_computed_again(collection, stages):
    right = list(stages.area.values(collection, BONES))
    with closing(sqlite3.connect(next(collection.cache.folder.glob("scans/area/*/*")))) as file, file:
        file.execute("UPDATE entries SET value = x'37' WHERE subject = '005'")
    assert list(stages.area.values(collection, BONES)) == right
    assert stages.calls.count("area") == 41


def test_a_stage_may_start_from_its_previous_result(collection, stages):
    sizes = Stage("sizes", 1, lambda bone, job: [*(job.previous() or []), bone.size], needs=(stages.picture,))
    assert [sizes.value(collection, Bone("a", size)) for size in (1, 2)] == [[1], [1, 2]]


def test_a_long_run_goes_to_processes(collection, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    where = Stage("where", 1, lambda *_: os.getpid(), worth_processes=5)
    bones = [SimpleNamespace(key=one.key) for one in BONES]
    assert {pid for _, pid in where.values(collection, bones[:4])} == {os.getpid()}
    assert os.getpid() not in {pid for _, pid in where.values(collection, bones[4:])}
