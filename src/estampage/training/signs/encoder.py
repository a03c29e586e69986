"""Teach the encoder that a sign is the same in every hand and medium."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor, nn
from torch.nn import functional

from estampage.progress import Progress, silent
from estampage.training.signs import media
from estampage.training.signs.descent import descend
from estampage.training.signs.networks import EMBEDDING, SignEncoder

SHARPNESS = 22.0
MARGIN = 0.08
DRAWN_AHEAD = 24  # batches: drawing and learning take turns, and each has every core


@dataclass(frozen=True)
class Source:
    """Labelled shapes, or real pictures where the medium is `own`, and how many go into each batch.

    Collections number their signs apart, so a sign is told only from others of the same `numbering`.
    """

    numbering: str
    examples: Sequence[np.ndarray] | np.ndarray
    labels: Sequence[str] | np.ndarray
    count: int
    media: dict[str, float]
    distortion: float = 1.0
    weights: np.ndarray | None = None


def as_input(frames: np.ndarray) -> Tensor:
    return torch.from_numpy(frames)[:, None]


class _Classifier(nn.Module):
    """The encoder under a cosine classifier whose classes start where it already puts their examples."""

    def __init__(self, encoder: SignEncoder, sources: list[Source], patches: np.ndarray) -> None:
        super().__init__()
        self.encoder = encoder
        keys = sorted({(source.numbering, label) for source in sources for label in source.labels})
        place = {key: index for index, key in enumerate(keys)}
        self.classes = [np.array([place[s.numbering, label] for label in s.labels]) for s in sources]
        self.numberings = torch.from_numpy(np.unique([key[0] for key in keys], return_inverse=True)[1])
        centres, rng = torch.zeros(len(keys), EMBEDDING), np.random.default_rng(0)
        for source, classes in zip(sources, self.classes, strict=True):
            chosen = np.union1d(
                rng.permutation(len(classes))[:8000], np.unique(classes, return_index=True)[1]
            )
            plain = {"own" if "own" in source.media else "drawing": 1.0}
            for part in np.array_split(chosen, len(chosen) // 256 + 1):
                frames = media.frames([source.examples[i] for i in part], plain, 0.3, patches, 0)
                with torch.no_grad():
                    centres.index_add_(0, torch.from_numpy(classes[part]), encoder.eval()(as_input(frames)))
        self.head = nn.Parameter(2 * functional.normalize(centres))

    def forward(self, frames: np.ndarray, classes: np.ndarray) -> Tensor:
        target = torch.from_numpy(classes)
        cosines = (self.encoder(as_input(frames)) @ functional.normalize(self.head).T).float()
        rivals = self.numberings[target, None] == self.numberings
        logits = SHARPNESS * (cosines - MARGIN * functional.one_hot(target, len(self.head)))
        beliefs = logits.masked_fill(~rivals, -100).log_softmax(dim=1)
        smoothing = ((beliefs * rivals).sum(dim=1) / rivals.sum(dim=1)).mean()
        return 0.95 * functional.nll_loss(beliefs, target) - 0.05 * smoothing


def _batches(
    sources: list[Source], classes: list[np.ndarray], patches: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    with Parallel(-1, max_nbytes=None) as parallel:
        while True:
            picks = [rng.choice(len(s.labels), (2, DRAWN_AHEAD // 2 * s.count), p=s.weights) for s in sources]
            drawn = parallel(
                delayed(media.frames)(
                    [source.examples[index] for index in half],
                    source.media,
                    source.distortion,
                    patches[rng.integers(len(patches), size=300)],
                    rng.integers(2**32),
                )
                for source, pick in zip(sources, picks, strict=True)
                for half in pick
            )
            frames = np.concatenate(drawn)
            targets = np.concatenate([own[pick.ravel()] for own, pick in zip(classes, picks, strict=True)])
            for batch in rng.permutation(len(frames)).reshape(DRAWN_AHEAD, -1):
                yield frames[batch], targets[batch]


def train_encoder(
    encoder: SignEncoder,
    sources: list[Source],
    patches: np.ndarray,
    *,
    steps: int,
    rate: float,
    keep_statistics: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> None:
    """Train `encoder` in place. `keep_statistics` suits a catalogue too narrow to normalise by."""
    encoder.arrange(torch.channels_last)
    model = _Classifier(encoder, sources, patches)
    batches = _batches(sources, model.classes, patches, np.random.default_rng(seed))
    model.train(not keep_statistics)
    descend(model, (partial(model, *batch) for batch in batches), steps=steps, rate=rate, progress=progress)


@torch.no_grad()
def blend(
    encoder: SignEncoder, earlier: SignEncoder, share: float, sources: list[Source], patches: np.ndarray
) -> None:
    """Move the weights part of the way back to an earlier state, to recover what later training forgot."""
    for weight, before in zip(encoder.parameters(), earlier.parameters(), strict=True):
        weight.lerp_(before, share)
    unlabelled = [np.zeros(len(source.labels)) for source in sources]
    batches = islice(_batches(sources, unlabelled, patches, np.random.default_rng(0)), 4)
    torch.optim.swa_utils.update_bn((as_input(frames) for frames, _ in batches), encoder)
