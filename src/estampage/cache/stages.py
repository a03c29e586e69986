"""Stages, which compute one result for each scan, and the one runner that keeps those results.

def measure_ink(scan: Scan, job: Job) -> float:
    return float(job.get(PICTURE).grey.mean())

INK = Stage("ink", 1, measure_ink, needs=(PICTURE,), title=tr_later("Measuring"))

for scan, ink in INK.values(collection, collection.scans(), progress): ...
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from estampage.cache.rows import kept_open
from estampage.cache.shelves import Entries, Key, Shelf, pack_json, short_hash
from estampage.cache.store import Cache
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.parallel import PICTURE_PROCESSES, in_blocks, map_on_workers
from estampage.progress import Progress, silent

SUBJECTS_PER_BLOCK = 16
FEWEST_BLOCKS = 16
"""A short job is cut into smaller blocks, so that every core gets some."""
VALUES_READ_AT_ONCE = 256


class Keyed(Protocol):
    """The subject of a stage: a scan, or anything else with a key, such as a piece or a block of scans."""

    @property
    def key(self) -> str: ...


class Owner(Protocol):
    """The collection whose subjects they are."""

    folder: Path
    cache: Cache


Subject = TypeVar("Subject", bound=Keyed)
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Stage(Generic[Value]):
    """A function of one subject, with all that its result depends on."""

    name: str
    """Also a folder's name."""
    version: int
    """Raise it when the code changes the result. What needs this stage is then computed again too."""
    compute: Callable[[Any, "Job"], Value]
    """Takes a subject and its `Job`. It may run on another machine, and never opens the collection.
    An `EstampageError` fails that subject alone."""
    _: KW_ONLY
    title: str = tr_later("Measuring")
    needs: tuple["Stage[Any]", ...] = ()
    """The stages whose results `compute` may ask its job for."""
    inputs: Callable[[Any, Sequence[Any]], Iterable[object]] | None = None
    """Takes the collection and some subjects, and gives for each all else that `compute` uses of either:
    JSON values, or dataclasses of them."""
    settings: Callable[[], object] = tuple
    """Gives what all results depend on, such as options and models' fingerprints."""
    pack: Callable[[Value], bytes] = pack_json
    unpack: Callable[[bytes], Value] = json.loads
    stored: bool = True
    """False for a decoded or scaled picture, which lasts only while stages work on its scan."""
    per_scan: bool = True
    keep: int = 1
    """`per_scan` and `keep` are those of a `Shelf`."""
    worth_processes: int = 300
    """Fewer subjects than this are done in threads, sooner than processes would start."""
    most_processes: int = PICTURE_PROCESSES

    def __reduce__(self) -> tuple[Any, ...]:
        """Send only the name to a worker, whose `Job` knows a stage by that."""
        return Stage, (self.name, self.version, None)

    def value(self, collection: Owner, subject: Keyed) -> Value:
        """Return the result for one subject. Raises `EstampageError` if it cannot be computed."""
        return Results(collection, [subject], self).value(self, subject)

    def values(
        self, collection: Owner, subjects: Sequence[Subject], progress: Progress = silent, scheduler: str = ""
    ) -> Iterator[tuple[Subject, Value | EstampageError]]:
        """Compute what is missing, and then yield each subject with its result or its error, in order."""
        results = Results(collection, subjects, self)
        results.compute(progress, scheduler)
        return results.values(self)

    def method_stamp(self) -> str:
        """Stamp the version and settings of this stage, and of all that it needs."""
        return short_hash(
            self.name, self.version, self.settings(), [one.method_stamp() for one in self.needs]
        )

    def stamps(self, collection: Owner, subjects: Sequence[Keyed]) -> dict[str, str]:
        """Return, by key, a stamp that changes whenever that subject's result may. Nothing is computed."""
        return Results(collection, subjects, self).stamps[self.name]


class _Task(NamedTuple):
    """One subject's share of a run. The mappings go by the stages' names."""

    subject: Keyed
    stamps: Mapping[str, str]
    inputs: Mapping[str, object]
    wanted: Sequence[str]


class _Outcome(NamedTuple):
    packed: dict[str, bytes]
    """The new results, by their stages' names."""
    error: EstampageError | None


class _Recipe(NamedTuple):
    """The part of a stage that a worker needs."""

    compute: Callable[[Any, "Job"], Any]
    needs: Sequence[str]
    entries: Entries[Any] | None


@dataclass(eq=False)
class _Work:
    """The results of all stages for one subject, each read or computed at most once."""

    folder: Path
    recipes: Mapping[str, _Recipe]
    task: _Task
    values: dict[str, Any] = field(default_factory=dict)
    packed: dict[str, bytes] = field(default_factory=dict)

    def get(self, name: str) -> Any:
        """Return a stage's result: the stored one, or else a new one as it will be read from now on."""
        if name not in self.values:
            entries, subject = self.recipes[name].entries, self.task.subject
            if entries is None:
                self.values[name] = self.recipes[name].compute(subject, Job(self, name))
            elif stored := entries.get_many([Key(subject.key, self.task.stamps[name])]):
                self.values[name] = stored[subject.key]
            else:
                self.values[name] = entries.shelf.unpack(self.pack(name))
        return self.values[name]

    def pack(self, name: str) -> bytes:
        """Compute the result of a stored stage, unless that was done just now, and return it packed."""
        if name not in self.packed:
            compute, _, entries = self.recipes[name]
            assert entries
            self.packed[name] = entries.shelf.pack(compute(self.task.subject, Job(self, name)))
        return self.packed[name]


@dataclass(frozen=True)
class Job:
    """What a stage is given besides its subject."""

    _work: _Work
    _name: str

    @property
    def inputs(self) -> Any:
        """What the stage's `inputs` gave for this subject."""
        return self._work.task.inputs[self._name]

    @property
    def folder(self) -> Path:
        """The collection's folder."""
        return self._work.folder

    def get(self, stage: Stage[Value]) -> Value:
        """Return this subject's result of a stage that is among the `needs`."""
        if stage.name not in self._work.recipes[self._name].needs:
            raise LookupError(f"{stage.name} is not among the needs of {self._name}")
        value: Value = self._work.get(stage.name)
        return value

    def stamp(self, stage: Stage[Any]) -> str:
        """Return the stamp of this subject's result of a stage."""
        return self._work.task.stamps[stage.name]

    def previous(self) -> Any:
        """Return this stage's outdated result for the subject, if any, from which to save some work."""
        entries = self._work.recipes[self._name].entries
        return entries and entries.last(self._work.task.subject.key)


@kept_open()
def _work_on(folder: Path, recipes: Mapping[str, _Recipe], tasks: Sequence[_Task]) -> list[_Outcome]:
    """Compute the wanted stages for a block of subjects. Nothing is stored."""
    outcomes = []
    for task in tasks:
        work, failure = _Work(folder, recipes, task), None
        try:
            for name in task.wanted:
                work.pack(name)
        except EstampageError as error:
            failure = EstampageError(str(error))  # Its traceback would keep the picture in memory.
        outcomes.append(_Outcome(work.packed, failure))
    return outcomes


class Results(Generic[Subject]):
    """The results of some stages for some subjects, as the collection stands now.

    Stages that are computed together share what they need, so each picture is decoded once.
    """

    def __init__(self, collection: Owner, subjects: Sequence[Subject], *stages: Stage[Any]) -> None:
        self.subjects, self._stages, self._collection = subjects, stages, collection
        self.stamps: dict[str, dict[str, str]] = {}
        """By the name of each stage and each that it needs, and then by subject. No two are the same."""
        self.failures: dict[str, EstampageError] = {}
        """By subject. They are not stored, so the next run tries again."""
        self._inputs: dict[str, dict[str, object]] = {}
        self._recipes: dict[str, _Recipe] = {}
        self._entries: dict[str, Entries[Any]] = {}
        for stage in stages:
            self._plan(stage)

    def extended(self, subjects: Sequence[Subject], *stages: Stage[Any]) -> "Results[Subject]":
        """Go on to other stages for some of the subjects. What is known here is not looked up again."""
        results = Results(self._collection, subjects)
        results.stamps, results._inputs = dict(self.stamps), dict(self._inputs)
        results._recipes, results._entries, results._stages = dict(self._recipes), dict(self._entries), stages
        for stage in stages:
            results._plan(stage)
        return results

    def key(self, stage: Stage[Any], subject: Subject) -> Key:
        """Return the key under which one result is stored."""
        return Key(subject.key, self.stamps[stage.name][subject.key])

    def missing(self, stage: Stage[Any]) -> set[str]:
        """Return the keys of the subjects whose results are not stored."""
        keys = (self.key(stage, subject) for subject in self.subjects)
        return {key.subject for key in self._entries[stage.name].missing(keys)}

    def compute(self, progress: Progress = silent, scheduler: str = "") -> None:
        """Compute and store what is missing: on every core, or on the Dask cluster at `scheduler`.

        Each block is stored as it arrives, so a run that is stopped loses little.
        """
        missing = {stage: keys for stage in self._stages if (keys := self.missing(stage))}
        if not missing:
            return
        waiting = [one for one in self.subjects if any(one.key in keys for keys in missing.values())]
        blocks = in_blocks(waiting, max(1, min(SUBJECTS_PER_BLOCK, len(waiting) // FEWEST_BLOCKS)))

        def task(subject: Subject) -> _Task:
            return self._task(subject, [stage.name for stage, keys in missing.items() if subject.key in keys])

        outcomes = map_on_workers(
            partial(_work_on, self._collection.folder.absolute(), self._recipes),
            (list(map(task, block)) for block in blocks),
            scheduler=scheduler,
            most_processes=min(stage.most_processes for stage in missing),
            worth_processes=any(len(keys) >= stage.worth_processes for stage, keys in missing.items()),
        )
        title, done = tr(next(iter(missing)).title), 0
        with closing(outcomes):
            for block, own in zip(blocks, outcomes, strict=True):
                by_key = {subject.key: outcome for subject, outcome in zip(block, own, strict=True)}
                self._store({key: outcome.packed for key, outcome in by_key.items()})
                self.failures |= {key: outcome.error for key, outcome in by_key.items() if outcome.error}
                progress(title, done := done + len(block), len(waiting))

    def value(self, stage: Stage[Value], subject: Subject) -> Value:
        """Return one result, computed here if it is missing. Raises `EstampageError` if it cannot be."""
        work = _Work(self._collection.folder.absolute(), self._recipes, self._task(subject, ()))
        value: Value = work.get(stage.name)
        with suppress(EstampageError):  # A cache that cannot be written costs only time.
            self._store({subject.key: work.packed})
        return value

    def values(
        self, stage: Stage[Value], subjects: Sequence[Subject] | None = None
    ) -> Iterator[tuple[Subject, Value | EstampageError]]:
        """Yield each of the subjects, or of some of them, with its result or its error. `compute` first."""
        entries = self._entries.get(stage.name)
        for block in in_blocks(self.subjects if subjects is None else subjects, VALUES_READ_AT_ONCE):
            found = entries.get_many(self.key(stage, subject) for subject in block) if entries else {}
            for subject in block:
                if subject.key not in found and subject.key not in self.failures:  # The entry was damaged.
                    try:
                        found[subject.key] = self.value(stage, subject)
                    except EstampageError as error:
                        self.failures[subject.key] = error
                yield subject, found[subject.key] if subject.key in found else self.failures[subject.key]

    def sound_values(
        self, stage: Stage[Value], subjects: Sequence[Subject] | None = None
    ) -> Iterator[tuple[Subject, Value]]:
        """Yield each subject with its result, like `values`, but raise the first error."""
        for subject, value in self.values(stage, subjects):
            if isinstance(value, EstampageError):
                raise value
            yield subject, value

    def entries(self, stage: Stage[Value]) -> Entries[Value]:
        """Return a stage's shelf: to store results that were computed elsewhere, or for workers to read."""
        return self._entries[stage.name]

    def _plan(self, stage: Stage[Any]) -> None:
        """Gather the inputs and stamps of a stage, after those of the stages that it needs."""
        if stage.name in self.stamps:
            return
        for needed in stage.needs:
            self._plan(needed)
        keys, settings = [subject.key for subject in self.subjects], stage.settings()
        inputs = stage.inputs(self._collection, self.subjects) if stage.inputs else [None] * len(keys)
        self._inputs[stage.name] = dict(zip(keys, inputs, strict=True))
        shared, needs = short_hash(stage.name, stage.version, settings), [one.name for one in stage.needs]
        self.stamps[stage.name] = {
            key: short_hash(shared, key, own, [self.stamps[name][key] for name in needs])
            for key, own in self._inputs[stage.name].items()
        }
        if stage.stored:
            shelf = Shelf(
                stage.name, stage.version, stage.pack, stage.unpack, stage.per_scan, stage.keep, flushed=False
            )
            self._entries[stage.name] = self._collection.cache.open(shelf, settings)
        self._recipes[stage.name] = _Recipe(stage.compute, needs, self._entries.get(stage.name))

    def _task(self, subject: Subject, wanted: Sequence[str]) -> _Task:
        """Gather what a worker must know of one subject."""
        stamps = {name: by_key[subject.key] for name, by_key in self.stamps.items()}
        inputs = {name: by_key[subject.key] for name, by_key in self._inputs.items()}
        return _Task(subject, stamps, inputs, wanted)

    def _store(self, packed: Mapping[str, Mapping[str, bytes]]) -> None:
        """Store new results, which come by subject and then by stage."""
        by_stage: dict[str, dict[Key, bytes]] = defaultdict(dict)
        for key, own in packed.items():
            for name, value in own.items():
                by_stage[name][Key(key, self.stamps[name][key])] = value
        for name, values in by_stage.items():
            self._entries[name].put_packed(values)
