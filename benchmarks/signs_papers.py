"""Measure HOOSC, ISOMAP and the α model of context: python benchmarks/signs_papers.py DATA [PART...]."""

import argparse
import os
import tempfile
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding, smacof

from estampage.exchange.sign_files import read_catalogue, read_corpus, read_queries, read_signs
from estampage.exchange.tables import read_table
from estampage.progress import silent
from estampage.signs.encoder import Encoder
from estampage.signs.hoosc import Hoosc
from estampage.signs.isomap import Isomap, votes
from estampage.workflows.signs.identify import prepare_identifier

RADIUS_SHARES = (1, 2, 4, 8, 16)
EPSILONS = (0.2, 0.4, 0.6, 0.8, 1.0)
VOTERS = (1, 3, 7, 13, 19)
DIMENSIONS = (3, 15, 35, 55, 75, 95)
DRAWS = 5
TASKS = {
    "oracle-crops": "oracle-drawings/catalogue.csv",
    "oracle-mnist": "oracle-mnist/catalogue.csv",
    "unas": "unas/catalogue.csv",
    "maya": "maya/catalogue.csv",
}


def table(corner: str, columns, rows: dict, digits: int = 3) -> None:
    print("\n| " + " | ".join([corner, *map(str, columns)]) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, values in rows.items():
        print(f"| {name} | " + " | ".join(f"{value:.{digits}f}" for value in values) + " |", flush=True)


def _labelled(folder: Path) -> tuple[list, list[set[str] | None]]:
    """A set's queries, and the labels that are right for each; None where nobody knows."""
    right = {
        Path(row["file"]).name: set(row["label"].split("|")) for row in read_table(folder / "labels.csv")
    }
    queries = read_queries(folder / "queries.csv", print)
    return queries, [right.get(Path(query.source).name) for query in queries]


def _ranks(readings, truth) -> np.ndarray:
    return np.array(
        [
            next((rank for rank, one in enumerate(reading.candidates, 1) if one.label in right), np.inf)
            for reading, right in zip(readings, truth, strict=True)
            if right
        ]
    )


class _Remembered:
    """A method that matches each block of queries once, however many models of context are tried."""

    def __init__(self, method) -> None:
        self.method, self.matches = method, {}

    def match(self, catalogue, index, images):
        if (key := tuple(map(id, images))) not in self.matches:
            self.matches[key] = self.method.match(catalogue, index, images)
        return self.matches[key]


def recalls(folder: Path, method, tasks=tuple(TASKS)) -> None:
    """R@1 / R@10 by shape alone, with the default context, and with α where the queries stand in texts."""
    for name in tasks:
        (queries, truth), catalogue = _labelled(folder / name), read_catalogue(folder / TASKS[name], print)
        corpus = read_corpus(folder / "oracle-corpus.txt") if name.startswith("oracle") else []
        counted = replace(prepare_identifier(catalogue, method, corpus=corpus), method=_Remembered(method))
        ways = {"shape": replace(counted, context=None)} | ({"counts": counted} if counted.context else {})
        if queries[0].text:
            ways |= {f"α = {alpha}": replace(counted, alpha=alpha) for alpha in (0, 0.2)}
        ranks = {way: _ranks(identifier.identify(queries), truth) for way, identifier in ways.items()}
        cells = (f"{way} {np.mean(at <= 1):.3f} / {np.mean(at <= 10):.3f}" for way, at in ranks.items())
        print(f"{name}: {', '.join(cells)}", flush=True)


def _noisy(drawing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give a drawing gaps, blots and stray lines, like those of a worn codex."""
    from estampage.training.signs import media

    ink = (1 - drawing / 255) * (media.noise(rng, 14, drawing.shape) < 1.0)
    stains = np.maximum(media.scratches(drawing.shape, 3, rng), media.noise(rng, 25, drawing.shape) > 2.0)
    return (255 - 255 * np.maximum(ink, stains)).astype(np.uint8)


def _maya_ranks(folder: Path):
    """Return a function that gives a method's mean rank of the right Maya sign, clean and noisy."""
    (queries, truth), catalogue = _labelled(folder / "maya"), read_catalogue(folder / TASKS["maya"], print)
    right = np.array([[label in labels for label in catalogue.labels] for labels in truth])
    clean, rng = [query.image for query in queries], np.random.default_rng(0)
    looks = {"clean": clean, "noisy": [_noisy(image, rng) for image in clean]}
    print(f"{len(queries)} queries, {len(catalogue.labels)} labels")

    def mean_ranks(method) -> dict[str, float]:
        index, ranks = method.index(catalogue, silent), {}
        for look, images in looks.items():
            scores = method.match(catalogue, index, images).scores
            best = np.where(right, scores, -np.inf).max(axis=1, keepdims=True)
            ranks[look] = 1 + ((scores >= best) & ~right).sum(axis=1).mean()  # A tie is lost.
        return ranks

    return mean_ranks


def hoosc_study(folder: Path) -> None:
    """Vary the radius, the rings and the position as the paper does, which tries no mirror image."""
    mean_ranks, rows = _maya_ranks(folder), {}
    for rings, position, share in product((1, 2), (False, True), RADIUS_SHARES):
        for look, rank in mean_ranks(Hoosc(1 / share, rings, position, mirror=False)).items():
            name = f"{look}, {rings} ring{'s' * (rings - 1)}{', position' * position}"
            rows.setdefault(name, []).append(rank)
    table("radius", [f"1/{share}" for share in RADIUS_SHARES], dict(sorted(rows.items())), 1)


def maya_defaults(folder: Path) -> None:
    """Rank the queries of `hoosc_study` by each method's default settings."""
    mean_ranks = _maya_ranks(folder)
    rows = {kind.__name__: mean_ranks(kind()).values() for kind in (Encoder, Hoosc, Isomap)}
    table("method", ["clean", "noisy"], rows, 1)


def _accuracy(distances: np.ndarray, known: np.ndarray, true: np.ndarray, voters: int) -> float:
    nearest = np.array([distances[:, known == label].min(axis=1) for label in range(known.max() + 1)]).T
    return float(np.mean((votes(distances, known, voters) + 0.5 / (1 + nearest)).argmax(axis=1) == true))


def _left_out(places: np.ndarray, classes: np.ndarray) -> list[float]:
    """The paper's protocol: all images are embedded together, and each is labelled by the others."""
    distances = cdist(places, places) + np.diag(np.full(len(places), np.inf))
    return [_accuracy(distances, classes, classes, voters) for voters in VOTERS]


def isomap_study(folder: Path) -> None:
    """Six classes of 20, drawn afresh several times; another 20 of each are the honest protocol's queries."""
    signs, rng = read_signs(folder / "oracle-mnist/catalogue.csv"), np.random.default_rng(0)
    labels, classes = np.array([sign.label for sign in signs]), np.repeat(np.arange(6), 20)
    paper = Isomap(size_px=128, dimensions=3)
    grids, honest, others, seconds = [], [], {}, {}
    rivals = {
        "ISOMAP, 10 neighbours": lambda points: paper.fit(points)["places"],
        "PCA": PCA(3, random_state=0).fit_transform,
        "MDS": lambda points: smacof(cdist(points, points), n_components=3, n_init=1, random_state=0)[0],
        "LLE, 10 neighbours": LocallyLinearEmbedding(n_neighbors=10, n_components=3).fit_transform,
    }
    for _ in range(DRAWS):
        six = rng.permutation(np.unique(labels))[:6]
        drawn = np.array([rng.permutation(np.flatnonzero(labels == label))[:40] for label in six])
        points, fresh = (
            paper.describe([signs[i].image for i in half.ravel()]) for half in np.hsplit(drawn, 2)
        )
        methods = [replace(paper, epsilon=epsilon, dimensions=max(DIMENSIONS)) for epsilon in EPSILONS]
        fits = [method.fit(points) for method in methods]
        grid = np.array([[_left_out(fit["places"][:, :d], classes) for d in DIMENSIONS] for fit in fits])
        grids.append(grid)
        best, voters = np.unravel_index(grid[:, 0].argmax(), grid[:, 0].shape)
        apart = cdist(methods[best].place(fits[best], fresh)[:, :3], fits[best]["places"][:, :3])
        honest.append(_accuracy(apart, classes, classes, VOTERS[voters]))
        for name, embed in rivals.items():
            start = time.perf_counter()
            with warnings.catch_warnings(action="ignore"):
                places = embed(points)
            seconds[name] = seconds.get(name, 0) + (time.perf_counter() - start) / DRAWS
            others.setdefault(name, []).append(_left_out(places, classes))
    every = np.array(grids)  # draw, ε, dimension, voters
    mean = every.mean(axis=0)
    table("N \\ ε", EPSILONS, dict(zip(VOTERS, mean[:, 0].T, strict=True)))
    print(f"\nBest of 25 on the images that chose it: {every[:, :, 0].max(axis=(1, 2)).mean():.3f}")
    print(f"The same settings on new images, placed without refitting: {np.mean(honest):.3f}")
    table("dimensions \\ ε", EPSILONS, dict(zip(DIMENSIONS, mean.mean(axis=2).T, strict=True)))
    table("ε", EPSILONS, {"robustness": mean.mean(axis=(1, 2)) / mean.mean(axis=2).std(axis=1)}, 1)
    rows = {name: [*np.mean(runs, axis=0), seconds[name]] for name, runs in others.items()}
    table("method \\ N", [*VOTERS, "seconds"], rows)


PARTS = {
    "hoosc": lambda folder: recalls(folder, Hoosc()),
    "isomap": lambda folder: recalls(folder, Isomap()),
    "encoder": lambda folder: recalls(folder, Encoder(), ("oracle-crops", "unas")),
    "hoosc-study": hoosc_study,
    "maya-defaults": maya_defaults,
    "isomap-study": isomap_study,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ESTAMPAGE_CACHE"] = scratch
        for part in arguments.parts or PARTS:
            print(f"\n## {part}", flush=True)
            PARTS[part](arguments.data / "signs")
