"""Teach the encoder that a sign is the same in every hand and medium."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.signs.encoder import EMBEDDING
from estampage.training.loop import Schedule, TrainingStep, half_precision, train
from estampage.training.signs import media
from estampage.training.signs.networks import SignEncoder

SHARPNESS = 22.0
MARGIN = 0.08
STARTING_EXAMPLES = 4000
"""Of each source, to place the classes before training."""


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


class _Classifier(nn.Module):
    """The encoder under a cosine classifier."""

    def __init__(self, encoder: SignEncoder, sources: list[Source], patches: np.ndarray) -> None:
        super().__init__()
        self.encoder, self.sources, self.patches = encoder, sources, patches
        keys = sorted({(source.numbering, label) for source in sources for label in source.labels})
        place = {key: index for index, key in enumerate(keys)}
        self.classes = [np.array([place[s.numbering, label] for label in s.labels]) for s in sources]
        self.numberings = torch.from_numpy(np.unique([key[0] for key in keys], return_inverse=True)[1])
        self.centres = nn.Embedding.from_pretrained(torch.zeros(len(keys), EMBEDDING), freeze=False)

    @torch.no_grad()
    def place_classes(self) -> None:
        """Start each class where the encoder already puts its examples."""
        rng, centres = np.random.default_rng(0), self.centres.weight
        for source, classes in zip(self.sources, self.classes, strict=True):
            one_of_each = np.unique(classes, return_index=True)[1]
            chosen = np.union1d(rng.permutation(len(classes))[:STARTING_EXAMPLES], one_of_each)
            plain = {"own" if "own" in source.media else "drawing": 1.0}
            for part in np.array_split(chosen, len(chosen) // 64 + 1):
                frames = media.frames([source.examples[i] for i in part], plain, 0.3, self.patches, rng)
                vectors = self.encoder.eval()(torch.from_numpy(frames)[:, None])
                centres.index_add_(0, torch.from_numpy(classes[part]), vectors)
        centres.copy_(2 * functional.normalize(centres))

    def make_batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        frames, targets = [], []
        for source, classes in zip(self.sources, self.classes, strict=True):
            picks = rng.choice(len(classes), source.count, p=source.weights)
            examples = [source.examples[pick] for pick in picks]
            frames.append(media.frames(examples, source.media, source.distortion, self.patches, rng))
            targets.append(classes[picks])
        return np.concatenate(frames), np.concatenate(targets)

    def batch_loss(self, step: TrainingStep) -> Tensor:
        batch, target = step.batch
        with half_precision(step.device):
            vectors = self.encoder(batch[:, None])
        cosines = vectors @ functional.normalize(self.centres.weight).T
        numberings = self.numberings.to(step.device)
        rivals = numberings[target, None] == numberings
        logits = SHARPNESS * (cosines - MARGIN * functional.one_hot(target, len(numberings)))
        beliefs = logits.masked_fill(~rivals, -100).log_softmax(dim=1)
        smoothing = ((beliefs * rivals).sum(dim=1) / rivals.sum(dim=1)).mean()
        return 0.95 * functional.nll_loss(beliefs, target) - 0.05 * smoothing


def train_encoder(
    encoder: SignEncoder,
    sources: list[Source],
    patches: np.ndarray,
    schedule: Schedule,
    *,
    keep_statistics: bool = False,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train `encoder` in place. `keep_statistics` suits a catalogue too narrow to normalise by."""
    classifier = _Classifier(encoder, sources, patches)
    if not (checkpoint and checkpoint.exists()):
        classifier.place_classes()
    train(
        classifier,
        classifier.batch_loss,
        schedule,
        make_batch=classifier.make_batch,
        stage=tr("Training the sign encoder"),
        keep_statistics=keep_statistics,
        relative_steps=True,
        checkpoint=checkpoint,
        progress=progress,
    )
