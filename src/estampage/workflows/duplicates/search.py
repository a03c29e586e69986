"""Searching a collection for duplicates: all of it, one book against all, or one picture."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.collection import Collection, Scan, pair_subject
from estampage.duplicates.dhf import Dhf, Enhancement
from estampage.duplicates.features import Method
from estampage.duplicates.index import Shortlist
from estampage.duplicates.layers import LayeredNetwork
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import JUDGE, Match, unexamined_score
from estampage.duplicates.search import retrieve, verify, worth_examining
from estampage.duplicates.tracing import cut_out
from estampage.errors import EstampageError
from estampage.imaging.opening import open_picture
from estampage.models import fingerprint, shipped
from estampage.progress import Progress, silent
from estampage.workflows.duplicates import candidates as stored
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.features import DescribedScans

SHORTEST_SHORTLIST = 50
"""A small `top` shortens the lists that are shown, never the search."""
PICTURE = ""
"""The key of a picture from outside the collection. It sorts first, so the picture is always a."""

# Every core already has a worker, and the matrices are small: more threads only wait for each other.
_without_blas_threads = threadpool_limits.wrap(limits=1, user_api="blas")


def duplicate_method(
    name: str | None = None,
    *,
    network: Path | None = None,
    low: Sequence[str] = (),
    high: Sequence[str] = (),
    enhancement: Enhancement | None = None,
) -> Method:
    """`learned` or `dhf`. The options are DHF's, and giving one chooses it."""
    options = bool(network or low or high or enhancement)
    if name not in (None, "learned", "dhf"):
        raise EstampageError(f"There is no method {name}: choose learned or dhf.")
    if name == "learned" and options:
        raise EstampageError("A network, its layers and the enhancement are options of the method dhf.")
    if name != "dhf" and not options:
        return PolarMethod()
    own = network or low or high
    layers = LayeredNetwork(network or shipped("dhf.onnx"), low, high) if own else LayeredNetwork.shipped()
    return Dhf(layers, enhancement or "stretch")


@dataclass(frozen=True, eq=False)
class DuplicateSearch:
    """The outcome of a search. Its lists are made one at a time, since they may hold millions of rows."""

    described: DescribedScans
    shortlists: dict[str, Shortlist]
    indexed: Sequence[str]
    top: int

    @property
    def blank(self) -> list[Scan]:
        """Scans left out because no bone was found in them."""
        return self.described.blank

    def lists(self) -> Iterator[list[DuplicateCandidate]]:
        """For each fragment searched, its best partners, weak ones included. Rejected pairs are left out."""
        return (_best_partners(candidates, self.top) for candidates in self._by_fragment(weak=True))

    def best_pairs(self, doubtful: int = 0) -> list[DuplicateCandidate]:
        """Every verified pair, once and best first, then so many doubtful ones. None was rejected."""
        searched = {self.described.scans[key].key for key in self.shortlists}
        verified: list[DuplicateCandidate] = []
        others: list[DuplicateCandidate] = []
        for candidates in self._by_fragment(weak=False):
            for one in candidates:
                if one.verdict != "rejected" and (
                    one.a.fragment < one.b.fragment or one.b.key not in searched
                ):
                    (verified if one.relation else others).append(one)
            others = _best_first(others)[:doubtful]
        return _best_first(verified) + others

    def _by_fragment(self, *, weak: bool) -> Iterator[list[DuplicateCandidate]]:
        collection, scans = self.described.collection, self.described.scans
        decided, by_key = stored.verdicts(collection), {scan.key: scan for scan in scans.values()}
        by_fragment = defaultdict(list)
        for key in self.shortlists:
            by_fragment[scans[key].fragment].append(key)
        for keys in by_fragment.values():
            found = []
            for key in keys:
                findings = stored.findings_of(collection, self.described.token, scans[key].key)
                examined = [
                    (by_key[other], finding) for other, finding in findings.items() if other in by_key
                ]
                proposed = _proposed(self.shortlists[key], self.indexed, scans) if weak else []
                found += _candidates(scans[key], examined, proposed, decided)
            yield found


@_without_blas_threads
def find_duplicates(
    collection: Collection,
    *,
    book: str | None = None,
    method: Method | None = None,
    top: int = 50,
    progress: Progress = silent,
) -> DuplicateSearch:
    """Look for every scan, or those of one `book`, among all the scans of other fragments.

    What was described or examined before is not worked out again, so an interrupted search goes on.
    """
    scans = collection.scans()
    books = sorted({scan.book for scan in scans} - {""})
    if book is not None and book not in books:
        raise EstampageError(
            f"There is no book {book} in the collection. It has: {', '.join(books) or 'none'}."
        )
    described = DescribedScans(collection, method or PolarMethod(), scans, progress)
    if not described.scans:
        return DuplicateSearch(described, {}, [], top)
    index = described.index(progress)
    numbers = {scan.fragment: number for number, scan in enumerate(described.scans.values(), 1)}
    owners = np.array(
        [numbers[described.scans[key].fragment] if key in described.scans else 0 for key in index.keys]
    )
    shortlists = retrieve(
        index,
        described.method,
        [key for key, scan in described.scans.items() if book in (None, scan.book)],
        described.load,
        lambda key: (owners > 0) & (owners != numbers[described.scans[key].fragment]),
        top=max(top, SHORTEST_SHORTLIST),
        progress=progress,
    )

    judge = fingerprint(shipped(JUDGE))
    examined = stored.examined_pairs(collection, described.token, {judge, *described.scans})
    guesses = worth_examining(shortlists, index.keys)
    new = {(a, b): ways for (a, b), ways in guesses.items() if f"{a} {b} {judge}" not in examined}
    for findings in verify(described.method, new, described.load, progress):
        rows = [
            (described.scans[a].key, described.scans[b].key, f"{a} {b} {judge}", finding)
            for (a, b), finding in findings.items()
        ]
        stored.store_findings(collection, described.token, rows)
    return DuplicateSearch(described, shortlists, index.keys, top)


@_without_blas_threads
def find_picture(
    collection: Collection,
    path: Path,
    *,
    method: Method | None = None,
    top: int = 50,
    progress: Progress = silent,
) -> list[DuplicateCandidate]:
    """Is this picture's bone already in the collection? Its best partners; the picture is not added."""
    method = method or PolarMethod()
    if (cutout := cut_out(open_picture(path).grey)) is None:
        raise EstampageError(f"No bone was found in {path}.")
    features = method.describe(cutout)
    described = DescribedScans(collection, method, collection.scans(), progress)
    if not described.scans:
        return []
    index = described.index(progress)
    present = np.array([key in described.scans for key in index.keys])
    shortlist = index.search(
        features.points, method.vectors(features), present, top=max(top, SHORTEST_SHORTLIST)
    )
    guesses = worth_examining({PICTURE: shortlist}, index.keys)
    blocks = verify(
        method, guesses, lambda key: features if key == PICTURE else described.load(key), progress
    )
    examined = [(described.scans[b], found) for block in blocks for (_, b), found in block.items() if found]
    proposed = _proposed(shortlist, index.keys, described.scans)
    picture = Scan(PICTURE, fragment=path.stem, original="", file=str(path), dpi=1.0)
    return _best_partners(_candidates(picture, examined, proposed, {}), top)


def _proposed(
    shortlist: Shortlist, indexed: Sequence[str], scans: dict[str, Scan]
) -> list[tuple[Scan, float]]:
    return [
        (scans[indexed[place]], votes)
        for place, votes in zip(shortlist.scans, shortlist.votes.tolist(), strict=True)
    ]


def _best_first(candidates: Sequence[DuplicateCandidate]) -> list[DuplicateCandidate]:
    return sorted(candidates, key=lambda one: -one.score)


def _candidates(
    scan: Scan,
    examined: Sequence[tuple[Scan, Match]],
    proposed: Sequence[tuple[Scan, float]],
    decided: dict[str, str],
) -> list[DuplicateCandidate]:
    scored = [(other, finding.score, finding) for other, finding in examined]
    return [
        DuplicateCandidate(scan, other, score, finding, decided.get(pair_subject(scan.key, other.key), ""))
        for other, score, finding in [
            *scored,
            *((other, unexamined_score(votes), None) for other, votes in proposed),
        ]
        if scan.key == PICTURE or other.fragment != scan.fragment
    ]


def _best_partners(candidates: Sequence[DuplicateCandidate], top: int) -> list[DuplicateCandidate]:
    best: dict[str, DuplicateCandidate] = {}
    for candidate in _best_first(candidates):
        if candidate.verdict != "rejected":
            best.setdefault(candidate.b.fragment, candidate)
    return list(best.values())[:top]
