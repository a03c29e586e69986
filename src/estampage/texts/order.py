"""Group a bone's signs into inscriptions, and put each in reading order."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
from lap import lapjv  # SciPy's solver takes longer to load than a hundred bones take to read.

from estampage.models import open_network, shipped
from estampage.texts.language import Language, shipped_language
from estampage.texts.links import FIXED, describe_links
from estampage.texts.transcription import is_crack_note

ORDER_MODEL = shipped("sign_order.onnx")
MOST_TOGETHER = 48
"""More signs than this are parted at their widest gaps, so that time grows only as their number."""
SURE = 0.8
ROUNDS = 2

Direction = Literal["leftward", "rightward", "downward"]
Network = Callable[[np.ndarray], np.ndarray]


def find_inscriptions(
    boxes: np.ndarray,
    labels: Sequence[str] = (),
    *,
    language: Language | None = None,
    network: Network | None = None,
) -> list[list[int]]:
    """The indices of each inscription's signs in reading order, from (n, 4) boxes in any unit, y down.

    `labels` help where they are known: an empty one is unread, and `?` or `□` is a lost sign. Inscriptions
    are listed from the top of the bone, and crack numbers last. The order of the boxes makes no difference.
    """
    boxes = np.asarray(boxes, float).reshape(-1, 4)
    labels = list(labels) or [""] * len(boxes)
    language = language or shipped_language()
    ends = language.ends(labels)
    found = [
        part[chain].tolist()
        for part in _parts(boxes, np.lexsort((*ends.T, *boxes.T)))
        for chain in _chains(_link(boxes[part], ends[part], language, network or _shipped_network))
    ]
    return sorted(found, key=lambda signs: place_on_bone(boxes[signs], [labels[sign] for sign in signs]))


def place_on_bone(boxes: np.ndarray, labels: Sequence[str]) -> tuple[bool, float, float]:
    """Inscriptions are listed by this key: from the top, then from the right, and crack numbers last."""
    return is_crack_note(labels), boxes[:, 1].min(), -boxes[0, 0]


def direction_of(boxes: np.ndarray) -> Direction:
    """Which way an inscription runs, from its boxes in reading order. A single column runs downward."""
    sideways = np.diff(boxes[:, 0] + boxes[:, 2])[column_turns(boxes)].sum()
    return "downward" if sideways == 0 else "rightward" if sideways > 0 else "leftward"


def reversed_columns(boxes: np.ndarray) -> list[int]:
    """The order of an inscription's boxes if it ran the other way. A single column is read from its end."""
    columns = np.split(np.arange(len(boxes)), np.flatnonzero(column_turns(boxes)) + 1)
    return (np.concatenate(columns[::-1]) if len(columns) > 1 else columns[0][::-1]).tolist()


def column_turns(boxes: np.ndarray) -> np.ndarray:
    """For each step from a box to the next, whether it leaves its column."""
    dx, dy = np.diff(boxes[:, :2] + boxes[:, 2:], axis=0).T / 2
    widths = boxes[:, 2] - boxes[:, 0]
    return (dy < 0.5 * np.abs(dx)) | (np.abs(dx) > 0.45 * (widths[1:] + widths[:-1]) + 0.1 * dy)


def _shipped_network(features: np.ndarray) -> np.ndarray:
    return open_network(ORDER_MODEL).run(None, {"input": features})[0]


def _parts(boxes: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of neighbouring signs, none larger than `MOST_TOGETHER`."""
    if len(members) <= MOST_TOGETHER:
        if len(members):
            yield members
        return
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    own = boxes[members]
    middles = (own[:, :2] + own[:, 2:]) / 2
    a, b = np.repeat(range(len(own)), 12), KDTree(middles).query(middles, 12)[1].ravel()
    gaps = np.maximum(own[a, :2], own[b, :2]) - np.minimum(own[a, 2:], own[b, 2:])
    sets = DisjointSet(range(len(own)))
    for pair in np.argsort(np.linalg.norm(gaps.clip(0) * (1, 0.6), axis=1), kind="stable"):
        if sets.subset_size(a[pair]) + sets.subset_size(b[pair]) <= MOST_TOGETHER:
            sets.merge(a[pair], b[pair])
    yield from (members[sorted(part)] for part in sets.subsets())


def _link(boxes: np.ndarray, ends: np.ndarray, language: Language, network: Network) -> np.ndarray:
    """Each sign's successor, or -1.

    The bone is read as it is and mirrored. The surest links are settled and it is read again, so that an
    inscription that might run either way is given one direction throughout.
    """
    if len(boxes) == 1:
        return np.array([-1])
    mirrored = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
    features = describe_links(np.stack([boxes, mirrored]), np.stack([ends, ends]), language)
    for _ in range(ROUNDS):
        forward, backward = np.exp(network(features)).mean(axis=0)
        following = _assign(forward, backward)
        first = np.flatnonzero(following >= 0)
        belief = np.minimum(forward, backward)[first, following[first]]
        doubtful = np.flatnonzero(belief < SURE)
        if len(doubtful) < 2:
            break
        best = doubtful[np.argsort(-belief[doubtful])[: 1 + len(doubtful) // 4]]
        settled = first[[*np.flatnonzero(belief >= SURE), *best[belief[best] > 0.4]]]
        features[:, settled, following[settled], FIXED] = 1
    return following


def _assign(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """The likeliest successors, given each link's probability as seen from its first and its second sign.

    The diagonals hold the probabilities that a sign ends, and that it starts, an inscription.
    """
    gain = forward + backward - np.diag(forward)[:, None] - np.diag(backward)[None, :]
    signs, following = np.arange(len(gain)), lapjv(-gain.clip(0).astype(float))[1]
    following[gain[signs, following] <= 1e-6] = -1
    while circling := sorted(set(signs) - {sign for chain in _chains(following) for sign in chain}):
        following[min(circling, key=lambda sign: gain[sign, following[sign]])] = -1
    return following


def _chains(following: np.ndarray) -> list[list[int]]:
    chains = [[sign] for sign in sorted(set(range(len(following))) - set(following.tolist()))]
    for chain in chains:
        while following[chain[-1]] >= 0:
            chain.append(int(following[chain[-1]]))
    return chains
