"""Answer a question about hands: compare groups and attribute unknowns, or cluster if there are no groups."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from estampage.errors import EstampageError
from estampage.hands import bone2vec, leaks
from estampage.hands.attribution import Attribution, attribute
from estampage.hands.clustering import Clustering, cluster
from estampage.hands.comparison import Comparison, Difference, compare, differences
from estampage.hands.design import Design
from estampage.hands.ink import dark_on_light
from estampage.hands.maps import SignMap, draw_map
from estampage.hands.novelty import strangers
from estampage.hands.probe import REPEAT_SHARE, Probe, probe
from estampage.hands.samples import Samples, against_usual_form
from estampage.hands.separation import separate
from estampage.hands.strokes import STURDY_TRAITS, describe
from estampage.messages import tr
from estampage.progress import Progress, silent

MIN_SAMPLES = 10
SAMPLES_FOR_CHOICE = 100
MAX_PICTURES = 50_000
"""Of samples and their copies together. Fewer, if Bone2Vec is to enlarge them."""

Method = Literal["strokes", "bone2vec"]


@dataclass(frozen=True)
class Question:
    """What to find out. Without `by`, the samples are clustered."""

    by: str | None = None
    hold_out: tuple[str, ...] = ()
    method: Method = "strokes"
    clusters: int | None = None
    seed: int = 0
    choose_settings: bool = False
    """This and the following are Bone2Vec's: see `bone2vec.choose_settings` and `probe.probe`."""
    augment: int = 0
    flips: bool = False
    repeats: int = 0
    dimensions: int | None = None
    """This and the following take the place of those in `bone2vec.Settings`."""
    window: int | None = None
    size_px: int | None = None
    epochs: int | None = None

    @property
    def columns(self) -> list[str]:
        """The columns that the samples must have."""
        return [name for name in (self.by, *self.hold_out) if name]

    @property
    def settings(self) -> bone2vec.Settings:
        """Bone2Vec's settings, before any choice. Raises `EstampageError` if one is out of range."""
        asked = {
            "dimension": self.dimensions,
            "window": self.window,
            "side_px": self.size_px,
            "epochs": self.epochs,
        }
        return bone2vec.Settings(**{name: value for name, value in asked.items() if value is not None})

    def __post_init__(self) -> None:
        if self.method not in ("strokes", "bone2vec"):
            raise EstampageError(
                tr("There is no method {name}: choose strokes or bone2vec.", name=self.method)
            )
        is_set = self.choose_settings or any((self.dimensions, self.window, self.size_px, self.epochs))
        if self.method != "bone2vec" and (self.augment or self.flips or self.repeats or is_set):
            raise EstampageError(
                tr("Augmenting, flips, repeats and Bone2Vec's settings need the method bone2vec.")
            )
        _ = self.settings  # A wrong one is refused before any picture is read.
        if self.choose_settings and (self.dimensions or self.window):
            raise EstampageError(
                tr("Either give the dimensions and the window or have them chosen, not both.")
            )
        if min(self.augment, self.repeats, self.seed) < 0 or (
            self.clusters is not None and self.clusters < 2
        ):
            raise EstampageError(tr("No number may be negative, and clusters are two or more."))
        if self.flips and not self.augment:
            raise EstampageError(tr("Flips apply to augmented copies, so say how many copies to make."))
        if self.by and self.clusters:
            raise EstampageError(
                tr("Either compare by {column} or look for clusters, not both.", column=self.by)
            )
        if not self.by and (self.repeats or self.hold_out):
            raise EstampageError(tr("Holding out and repeats need a column to compare by."))


@dataclass(frozen=True)
class Study:
    """The answer. It has either a `comparison` or a `clustering`."""

    question: Question
    samples: Samples
    """The references, then the unknowns."""
    vectors: np.ndarray
    """Of the samples, then of the `copies`."""
    like_with_like: str | None
    """The column of signs, if each sample was set against the usual form of its sign."""
    comparison: Comparison | None = None
    differences: tuple[Difference, ...] = ()
    attribution: Attribution | None = None
    clustering: Clustering | None = None
    choice: bone2vec.Choice | None = None
    probe: Probe | None = None
    repeats: tuple[Probe, ...] = ()
    copies: tuple[np.ndarray, ...] = ()
    """Distorted pictures of the samples, dark on light: one of each in turn, as often as was asked for."""
    embedding: np.ndarray | None = None
    """Bone2Vec's `vectors` before they were set against their signs. Its paper maps them so."""

    @property
    def groups(self) -> tuple[str, ...]:
        if self.clustering:
            return tuple(f"cluster {number + 1}" for number in range(self.clustering.count))
        return self.comparison.design.groups if self.comparison else ()

    @property
    def labels(self) -> np.ndarray:
        """Each sample's index in `groups`; the unknowns have the index after the last."""
        labels = np.full(len(self.samples), len(self.groups))
        if grouped := self.clustering or (self.comparison and self.comparison.design):
            labels[: len(grouped.labels)] = grouped.labels
        return labels

    def map(self) -> SignMap:
        """The samples and their copies. The remainder of an index by the samples' number is its sample."""
        vectors = self.vectors if self.embedding is None else self.embedding
        return draw_map(vectors, np.resize(self.labels, len(vectors)), seed=self.question.seed)


def study(samples: Samples, question: Question, *, progress: Progress = silent) -> Study:
    """Answer the question. Samples with no value in the column `question.by` are the unknowns.

    Raises `EstampageError` if there are too few or too many samples, or the groups cannot fairly be compared.
    """
    by, seed = question.by, question.seed
    known = [bool(label) or not by for label in samples.column(by)]
    references, unknowns = samples.where(known), samples.where(not flag for flag in known)
    samples = references + unknowns
    design = leaks.plan(references, by, question.hold_out) if by else None
    if len(samples) < MIN_SAMPLES:
        raise EstampageError(
            tr(
                "Too few samples: there are {count}, and {least} are needed.",
                count=len(samples),
                least=MIN_SAMPLES,
            )
        )
    most = int(MAX_PICTURES * min(1, (bone2vec.Settings.side_px / question.settings.side_px) ** 2))
    if len(samples) * (question.augment + 1) > most:
        raise EstampageError(tr("The samples and their copies are over the limit of {limit:,}.", limit=most))
    if by and design and question.flips and leaks.is_handedness(by, design.groups):
        raise EstampageError(tr("Flips would turn left hands into right ones, so they cannot be used here."))

    pictures, count = dark_on_light(samples.pictures), len(references)
    signs = leaks.sign_column(references, unknowns, by)
    strokes = describe(pictures, progress)
    manner = replace(strokes, vectors=against_usual_form(strokes.vectors, samples.column(signs), count))
    found = Study(question, samples, manner.standardised(count), signs)
    if question.method == "bone2vec":
        found = _by_bone2vec(found, pictures, design, progress)
        named = samples.column(signs) * (question.augment + 1)
        found = replace(found, vectors=against_usual_form(found.vectors, named, count))
    if design is None:
        clustering = cluster(
            found.vectors, count=question.clusters, copies=question.augment, seed=seed, progress=progress
        )
        return replace(found, clustering=clustering)

    comparison = compare(found.vectors[:count], references.pictures, design, seed=seed, progress=progress)
    if question.method == "strokes" and comparison.verdict == "confounded":
        sturdy = manner.only(STURDY_TRAITS)
        separation = separate(sturdy.standardised(count)[:count], design, seed=seed, progress=progress)
        if separation.beyond_doubt:
            manner, comparison = sturdy, replace(comparison, separation=separation, sturdy=True)
            found = replace(found, vectors=sturdy.standardised(count))
    if question.method == "strokes" and comparison.separation.significant:
        found = replace(found, differences=differences(manner.vectors[:count], manner.traits, design.labels))
    if unknowns:
        unlike = strangers(pictures, strokes, design, seed=seed)
        attribution = attribute(
            found.vectors[: len(samples)], comparison, unlike, leaks.witnesses(unknowns), seed=seed
        )
        found = replace(found, attribution=attribution)
    return replace(found, comparison=comparison)


def _by_bone2vec(
    found: Study, pictures: list[np.ndarray], design: Design | None, progress: Progress
) -> Study:
    """Put Bone2Vec's vectors in the study and, if there are groups, run the paper's own tests."""
    question, settings, choice = found.question, found.question.settings, None
    squares = bone2vec.to_squares(pictures, settings)
    if question.choose_settings:
        some = np.random.default_rng(question.seed).permutation(len(squares))[:SAMPLES_FOR_CHOICE]
        choice = bone2vec.choose_settings(
            [squares[at] for at in some], settings, seed=question.seed, progress=progress
        )
        settings = choice.settings
    probes = [
        probe(
            squares,
            design,
            settings,
            copies=question.augment,
            flips=question.flips,
            share=REPEAT_SHARE if repeat else 1,
            seed=question.seed + repeat,
            progress=progress,
        )
        for repeat in range(question.repeats + 1)
        if design
    ]
    rng = np.random.default_rng(question.seed)
    copies = [bone2vec.augment(square, rng, flips=question.flips) for square in squares * question.augment]
    vectors = bone2vec.embed(squares + copies, settings, seed=question.seed, progress=progress)
    return replace(
        found,
        vectors=vectors,
        embedding=vectors,
        choice=choice,
        probe=next(iter(probes), None),
        repeats=tuple(probes[1:]),
        copies=tuple(copies),
    )
