"""The network that says which sign follows which, and its training."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.texts.language import LOST, RARE, UNREAD, Language
from estampage.texts.links import FEATURES, FIXED, IDS, describe_links
from estampage.training.loop import Schedule, TrainingStep, seeded, train
from estampage.training.texts.material import Bone, fold_of

PAIR, SIGN, PATHS, HEADS, LAYERS = 32, 64, 8, 4, 5
NAMED_SIGNS = 160  # the commonest signs have vectors of their own
MOST_SIGNS = 26
SIGNS_PER_STEP = 200


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class _Layer(nn.Module):
    """Signs hear from their likely neighbours; pairs from their signs and from paths through a third."""

    def __init__(self) -> None:
        super().__init__()
        self.sign_norm, self.pair_norm = nn.LayerNorm(SIGN), nn.LayerNorm(PAIR)
        self.gates = nn.Linear(PAIR, HEADS + 2 * PATHS)
        self.signs = _perceptron(3 * SIGN + (HEADS + 2) * PAIR + SIGN + 2, 2 * SIGN, SIGN)
        self.ends = nn.Linear(SIGN, 2 * PAIR)
        self.own = nn.Linear(PAIR, PAIR)
        self.paths = nn.Linear(PATHS + 4, PAIR)
        self.pairs = _perceptron(PAIR, PAIR, PAIR)
        self.drop = nn.Dropout(0.1)

    def forward(self, signs: Tensor, pairs: Tensor, links: Tensor, eye: Tensor) -> tuple[Tensor, Tensor]:
        own, seen = self.sign_norm(signs), self.pair_norm(pairs)
        forward, backward = links.exp().unbind(1)
        attention, near, far = self.gates(seen).split([HEADS, PATHS, PATHS], dim=-1)
        attention = attention.transpose(2, 3).softmax(-1)
        neighbours = torch.stack([forward, backward.transpose(1, 2)], dim=2) * (1 - eye[:, None])
        heard = [
            own,
            neighbours.sum(-1),
            torch.einsum("bihj,bjc->bihc", neighbours, own).flatten(2),
            torch.einsum("bihj,bjhc->bihc", attention, own.unflatten(-1, (HEADS, -1))).flatten(2),
            (torch.cat([attention, neighbours], dim=2) @ seen).flatten(2),
        ]
        signs = signs + self.drop(self.signs(torch.cat(heard, dim=-1)))
        first, second = self.ends(self.drop(self.sign_norm(signs))).chunk(2, dim=-1)
        paths = near.permute(0, 3, 1, 2).softmax(-1) @ far.permute(0, 3, 1, 2)
        paths = torch.cat([paths, 2 * links.exp(), 2 * links.exp().transpose(2, 3)], dim=1)
        mixed = self.own(seen) + self.paths(paths.permute(0, 2, 3, 1)) + first[:, :, None] + second[:, None]
        return signs, pairs + self.pairs(mixed.relu())


class OrderNetwork(nn.Module):
    """From `describe_links` to (bones, 2, n, n): the log probability of each link, from either end."""

    def __init__(self) -> None:
        super().__init__()
        self.label_head = nn.Embedding(NAMED_SIGNS, 16)
        nn.init.normal_(self.label_head.weight, std=0.3)
        self.signs = _perceptron(IDS.start + 32, SIGN, SIGN)
        self.pairs = _perceptron(FEATURES, 2 * PAIR, PAIR)
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))
        self.link_head = nn.Linear(PAIR, 4)
        self.end_head = nn.Linear(SIGN, 2)

    def stages(self, features: Tensor) -> tuple[list[Tensor], Tensor]:
        """The links after each layer, and whether each sign is before, after or apart from each other."""
        place = torch.arange(features.shape[1], device=features.device)
        eye = (place[:, None] == place).float()
        own = (features * eye[..., None]).sum(2)
        ids = own[..., IDS].long()
        labels = self.label_head(torch.where(ids < NAMED_SIGNS, ids, RARE)).flatten(2)
        signs = self.signs(torch.cat([own[..., : IDS.start], labels], dim=-1))
        pairs = self.pairs(features * (1 - eye[..., None]))
        stages = [self._links(signs, pairs, eye)]
        for layer in self.layers:
            signs, pairs = layer(signs, pairs, stages[-1], eye)
            stages.append(self._links(signs, pairs, eye))
        return stages, self.link_head(pairs)[..., 1:]

    def _links(self, signs: Tensor, pairs: Tensor, eye: Tensor) -> Tensor:
        scores = self.link_head(pairs)[..., 0] * (1 - eye)
        end, start = self.end_head(signs).unbind(-1)
        forward, backward = scores + eye * end[..., None], scores + eye * start[..., None]
        return torch.stack([forward.log_softmax(2), backward.log_softmax(1)], dim=1)

    def forward(self, features: Tensor) -> Tensor:
        return self.stages(features)[0][-1]


class Example(NamedTuple):
    boxes: np.ndarray
    ends: np.ndarray
    inscriptions: np.ndarray
    language: Language


def _varied(bone: Bone, language: Language, rng: np.random.Generator) -> Example:
    """Some neighbouring inscriptions, turned and stretched, and at times as a machine would read them."""
    middles = (bone.boxes_px[:, :2] + bone.boxes_px[:, 2:]) / 2
    kept = np.ones(len(middles), bool)
    if len(middles) > MOST_SIGNS:
        nearest = bone.inscriptions[np.linalg.norm(middles - rng.choice(middles), axis=1).argsort()]
        for count in range(MOST_SIGNS, 0, -1):
            if (kept := np.isin(bone.inscriptions, nearest[:count])).sum() <= MOST_SIGNS:
                break
    ends, reader = language.ends(bone.labels.tolist()), rng.random()
    if reader < 0.25:
        kept &= rng.random(len(kept)) > np.where(ends[:, 0] == LOST, rng.choice([0.5, 1]), 0.08)
        misread = rng.random(len(kept)) < rng.uniform(0, 0.3)
        ends[misread] = rng.geometric(0.015, (misread.sum(), 1)).clip(max=500) + 3
    ends[rng.random(len(kept)) < (1 if reader > 0.9 else 0.15 if reader < 0.25 else 0.02)] = UNREAD
    sizes = bone.boxes_px[:, 2:] - bone.boxes_px[:, :2]
    stretch = np.exp(rng.normal(0, 0.1, 2))
    middles = middles @ (np.eye(2) + rng.normal(0, 1, (2, 2)) * [[0.04, 0.08], [0.05, 0.04]])
    middles = (middles + rng.normal(0, 0.03, sizes.shape) * sizes) * stretch * (rng.choice([-1, 1]), 1)
    sizes = sizes * stretch * np.exp(rng.normal(0, 0.07, sizes.shape))
    boxes = np.hstack([middles - sizes / 2, middles + sizes / 2])
    return Example(boxes[kept], ends[kept], bone.inscriptions[kept], language)


def _loss(network: OrderNetwork, batch: Sequence[Example], step: TrainingStep) -> Tensor:
    """In some examples, some true links are shown as settled."""
    features = np.concatenate(
        [describe_links(one.boxes[None], one.ends[None], one.language) for one in batch]
    )
    inscriptions = np.stack([one.inscriptions for one in batch])
    fixed = step.rng.random(inscriptions.shape) < step.rng.uniform(-1.2, 0.9, (len(batch), 1))
    place = np.arange(inscriptions.shape[1])
    together = inscriptions[:, :, None] == inscriptions[:, None]
    linked = together & (place[:, None] + 1 == place)
    features[..., FIXED] = linked & fixed[..., None]
    eye = np.eye(len(place), dtype=bool)
    truth = np.stack([linked | (eye & ~linked.any(axis, keepdims=True)) for axis in (2, 1)], axis=1)
    stages, sequence = network.stages(torch.as_tensor(features, device=step.device))
    weights = [0.5 / LAYERS] * LAYERS + [1]
    links = sum(weight * stage for weight, stage in zip(weights, stages, strict=True))
    before = torch.as_tensor(together * (1 + (place[:, None] < place)), device=step.device)
    apart = functional.cross_entropy(sequence.flatten(0, 2), before.flatten(), reduction="sum") / len(place)
    return (apart - (links * torch.as_tensor(truth, device=step.device)).sum() / 2) / SIGNS_PER_STEP


def _batches(bones: Sequence[Bone], languages: Sequence[Language], seed: int) -> Iterator[list[Example]]:
    """Examples with as many signs as each other make a batch, so that nothing is padded."""
    rng, waiting = np.random.default_rng(seed), defaultdict(list)
    turns = [max(1, round(len(bone.labels) / MOST_SIGNS)) for bone in bones]
    while True:
        for index in rng.permutation(np.repeat(range(len(bones)), turns)):
            example = _varied(bones[index], languages[fold_of(bones[index].name)], rng)
            if (count := len(example.boxes)) > 1:
                waiting[count].append(example)
                if count * len(waiting[count]) >= SIGNS_PER_STEP:
                    yield waiting.pop(count)


def train_order(
    bones: Sequence[Bone],
    languages: Sequence[Language],
    schedule: Schedule,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> OrderNetwork:
    """`languages` has a model for each fold, which has not seen that fold's bones."""
    with seeded(schedule.seed):
        network = OrderNetwork()
    batches = list(islice(_batches(bones, languages, schedule.seed), schedule.steps))
    train(
        network,
        lambda step: _loss(network, batches[step.number], step),
        schedule,
        relative_steps=True,
        checkpoint=checkpoint,
        progress=progress,
    )
    return network
