"""Learn what texts say of a join, from real layouts that are cut in two along a straight line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.texts.corpus import Corpus, Line, spans
from estampage.texts.joining import JoinTexts, Weights
from estampage.texts.language import RARE, Language
from estampage.texts.partners import PartnerTexts
from estampage.texts.transcription import GAP, LOST_SIGN
from estampage.training.loop import Schedule, TrainingStep, seeded, train
from estampage.training.texts.material import MM_PER_PX, Bone, fold_of

RIVALS = 5
POOLED = 16
QUERIES_PER_STEP = 48


@dataclass(frozen=True)
class Half:
    """One side of a cut, in its own frame. Points are complex millimetres; `outward` has length 1."""

    bone: str
    lines: list[Line]
    seam_middle: complex
    seam_mm: float
    outward: complex


@dataclass(frozen=True, eq=False)
class Examples:
    """For each query its true partner and then its rivals: their measures, and where their links start."""

    wording: np.ndarray
    """The log odds of `PartnerTexts`, to which the networks add."""
    general: np.ndarray
    links: np.ndarray
    first_links: np.ndarray


class JoinNetwork(nn.Module):
    """The twin, for training, of `JoinTexts.log_odds`."""

    def __init__(self, general: int, links: int) -> None:
        super().__init__()
        self.general, self.links, self.posed = (
            nn.Sequential(nn.Linear(inputs, 48), nn.ReLU(), nn.Linear(48, outputs))
            for inputs, outputs in ((general, 1), (links, POOLED), (general + POOLED, 1))
        )

    def forward(self, wording: Tensor, general: Tensor, links: Tensor, owners: Tensor) -> Tensor:
        """(2, pairs): the log odds without the pose and with it."""
        pooled = (
            wording.new_zeros(len(wording), POOLED).index_add(0, owners, self.links(links).relu()).log1p()
        )
        across = self.posed(torch.cat([general, pooled], dim=1))[:, 0] * pooled.any(dim=1)
        return wording + self.general(general)[:, 0] + torch.stack([torch.zeros_like(across), across])


def usual_sizes(bones: Sequence[Bone], language: Language) -> np.ndarray:
    """(vocabulary, 2): the log of each sign's usual width and height in millimetres."""
    sizes = [np.log((bone.boxes_px[:, 2:] - bone.boxes_px[:, :2]).clip(1) * MM_PER_PX) for bone in bones]
    ids = np.concatenate([language.ends(bone.labels.tolist())[:, 0] for bone in bones])
    beside_others = np.concatenate([own - own.mean(axis=0) for own in sizes])
    sums = np.column_stack([np.bincount(ids, side, len(language.counts)) for side in beside_others.T])
    seen = np.bincount(ids, minlength=len(sums))[:, None]
    usual = np.concatenate(sizes).mean(axis=0) + (sums + 3 * sums[RARE] / max(seen[RARE, 0], 1)) / (seen + 3)
    return usual.astype(np.float32)


def cut_bone(bone: Bone, common: np.ndarray, rng: np.random.Generator) -> list[Half]:
    """Two halves, each typed or as a machine would read it; none if either is left blank."""
    boxes = bone.boxes_px * MM_PER_PX
    middles, sizes = (boxes[:, :2] + boxes[:, 2:]) @ [0.5, 0.5j], boxes[:, 2:] - boxes[:, :2]
    outward, point = np.exp(2j * np.pi * rng.random()), rng.choice(middles, 2).mean() + rng.normal(0, 2)
    across, along = ((middles - point) / outward).real, ((middles - point) / outward).imag
    reach = sizes @ np.abs([outward.real, outward.imag]) / 2
    middle = point + 1j * outward * (along.max() + along.min() + rng.normal(0, 4)) / 2
    by_machine, halves = rng.random(), []
    for side in (1, -1):
        share = (0.5 - side * across / reach / 2).clip(0, 1)  # of each sign, on this half
        # Often the writing stops well short of a break.
        share[np.abs(across) < rng.uniform(-25, 10)] = 0
        turn = np.exp(1j * rng.normal(0, 0.05))
        placed = (middles - side * outward * (1 - share) * reach) * turn
        own = sizes * np.exp(rng.normal(0, 0.1, sizes.shape)) * (0.5 + share[:, None] / 2)
        corners = np.column_stack([placed.real, placed.imag])
        own_boxes = np.hstack([corners - own / 2, corners + own / 2])
        if by_machine + rng.normal(0, 0.15) < 0.5:
            lines = list(_drafted(bone, own_boxes, share, common, rng))
        else:
            lines = list(_typed(bone, own_boxes, share, rng))
        if not any(set(line.text) - set(f" {GAP}{LOST_SIGN}") for line in lines):
            return []
        halves.append(Half(bone.name, lines, middle * turn, np.ptp(along) + 12, side * outward * turn))
    return halves


def _typed(bone: Bone, boxes: np.ndarray, share: np.ndarray, rng: np.random.Generator) -> Iterator[Line]:
    """Some editors mark no gaps, and some signs or whole texts find no box."""
    marks_gaps, placed = rng.random() < 0.7, rng.random(len(share)) < rng.choice([0, 0.6, 0.85, 0.85, 0.95])
    legible = (share > rng.uniform(0.35, 0.75, len(share))) & (bone.labels != "?")
    for number in np.unique(bone.inscriptions[legible]):
        words, own = list[str](), {}
        for is_legible, run in groupby(np.flatnonzero(bone.inscriptions == number), legible.__getitem__):
            for sign in run if is_legible else ():
                if placed[sign]:
                    own[len(words)] = tuple(boxes[sign])
                words.append("{" + bone.labels[sign] + "}")
            words += [GAP] * int(marks_gaps and not is_legible)
        yield Line(" ".join(words), boxes_mm=own)


def _drafted(
    bone: Bone, boxes: np.ndarray, share: np.ndarray, common: np.ndarray, rng: np.random.Generator
) -> Iterator[Line]:
    """A reader that misses and misreads signs, and is right as often as it believes."""
    skill, whole = rng.beta(2.5, 1.3), (share > 0.7) & (bone.labels != "?")
    found = (rng.random(len(share)) < np.where(whole, 0.45 + 0.5 * skill, 0.3)) & (share > 0.3)
    beliefs = rng.beta(1.5 * skill + 0.05, 1.55 - 1.5 * skill, len(share)) * np.where(whole, 1, 0.3)
    labels = np.where(whole & (rng.random(len(share)) < beliefs), bone.labels, rng.choice(common, len(share)))
    lost = ~whole & (rng.random(len(share)) < 0.6)
    lines = bone.inscriptions + np.cumsum(rng.random(len(share)) < 0.3 * (1.2 - skill))
    for line in np.unique(lines[found]):
        signs = np.flatnonzero(found & (lines == line))
        yield Line(
            " ".join(LOST_SIGN if lost[sign] else "{" + labels[sign] + "}" for sign in signs),
            typed=False,
            boxes_mm=dict(enumerate(map(tuple, boxes[signs]))),
            beliefs=dict(enumerate(beliefs[signs] * ~lost[signs])),
        )


def make_examples(
    bones: Sequence[Bone],
    languages: Sequence[Language],
    sizes: np.ndarray,
    partner_weights: Mapping[str, float],
    cuts: int,
    seed: int = 0,
) -> Examples:
    """A half's rivals are halves of other bones whose breaks run the same way and are as long."""
    rng, unposed, links, counts = np.random.default_rng(seed), [], [], []
    common = rng.choice([label for bone in bones for label in bone.labels if label != "?"], 5000)
    for fold, language in enumerate(languages):
        own = [bone for bone in bones if fold_of(bone.name) == fold]
        halves = [half for bone in own * cuts for half in cut_bone(bone, common, rng)]
        partners = PartnerTexts(Corpus.of(half.lines for half in halves), language, partner_weights)
        texts, pairs = JoinTexts(partners, {"usual_sizes": sizes}), []
        names = np.unique([half.bone for half in halves], return_inverse=True)[1]
        middles, lengths, outwards = (
            np.array([getattr(half, name) for half in halves])
            for name in ("seam_middle", "seam_mm", "outward")
        )
        for a in range(0, len(halves) if len(set(names)) > 1 else 0, 2):
            turns = -outwards[a] / outwards
            unlike = np.abs(np.angle(turns)) / 0.1 + np.abs(np.log(lengths / lengths[a])) / 0.3
            nearest = np.argsort(unlike + 1e3 * (names == names[a]))[: 4 * RIVALS]
            b = np.array([a + 1, *rng.choice(nearest, RIVALS)])
            slips = outwards[a] * (rng.normal(0, 0.7, len(b)) + 1j * rng.normal(0, 1, len(b)))
            turn, shift = turns[b], middles[a] + slips - turns[b] * middles[b]
            poses = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
            measures, owners = texts.links(np.full(len(b), a), b, poses.transpose(2, 0, 1))
            pairs += [(a, one) for one in b]
            links.append(measures.astype(np.float16))
            counts.append(np.bincount(owners, minlength=len(b)))
        if pairs:
            unposed.append(texts.unposed(*np.transpose(pairs)))
    first_links = np.cumsum([0, *np.concatenate(counts)])
    wording, general = map(np.concatenate, zip(*unposed, strict=True))
    return Examples(wording, general, np.concatenate(links), first_links)


def judge(network: JoinNetwork, examples: Examples, queries: np.ndarray) -> Tensor:
    """(2, queries, 1 + RIVALS) log odds, as `JoinNetwork` gives them."""
    pairs = (queries[:, None] * (RIVALS + 1) + range(RIVALS + 1)).ravel()
    owners = np.repeat(range(len(pairs)), np.diff(examples.first_links)[pairs])
    links = examples.links[spans(examples.first_links, pairs)].astype("f4")
    inputs = examples.wording[pairs], examples.general[pairs], links, owners
    device = next(network.parameters()).device
    return network(*(torch.as_tensor(one, device=device) for one in inputs)).view(2, len(queries), -1)


def train_joins(
    examples: Examples, sizes: np.ndarray, schedule: Schedule, progress: Progress = silent
) -> Weights:
    """True and false pairs weigh the same in all, so that the output is a log likelihood ratio."""
    with seeded(schedule.seed):
        network = JoinNetwork(examples.general.shape[1], examples.links.shape[1])

    def loss(step: TrainingStep) -> Tensor:
        queries = step.rng.integers(len(examples.wording) // (RIVALS + 1), size=QUERIES_PER_STEP)
        odds = judge(network, examples, queries)
        return functional.softplus(-odds[..., 0]).mean() + functional.softplus(odds[..., 1:]).mean()

    train(network, loss, schedule, progress=progress)
    return {name: value.numpy() for name, value in network.state_dict().items()} | {"usual_sizes": sizes}
