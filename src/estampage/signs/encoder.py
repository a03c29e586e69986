"""The default method: a network that sees a rubbing, a photograph and a drawing of one sign as alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.models import fingerprint, open_network, shipped
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.signs.framing import FRAME_PX, frame
from estampage.signs.matching import Index, Matches, describe_catalogue

SHARPNESS = 12.0
CLOSEST = 0.05
FAMILIAR = 0.45


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@dataclass(frozen=True)
class Encoder:
    """`model` is the shipped network, or one from `estampage train signs`."""

    model: Path = field(default_factory=lambda: shipped("sign_encoder.onnx"))

    def __post_init__(self) -> None:
        if open_network(self.model).get_inputs()[0].shape[1:] != [1, FRAME_PX, FRAME_PX]:
            raise EstampageError(f"{self.model} is not a sign encoder. `estampage train signs` makes one.")

    @property
    def key(self) -> str:
        return f"encoder {fingerprint(self.model)}"

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """A unit vector for each picture: the mean of its own and its mirror image's."""
        frames = np.array([frame(image) for image in images])[:, None]
        network = open_network(self.model)
        return unit(sum(network.run(None, {"input": view})[0] for view in (frames, frames[..., ::-1].copy())))

    def index(self, catalogue: Catalogue, progress: Progress) -> Index:
        return {"vectors": np.array(describe_catalogue(catalogue, self.embed, progress))}

    def match(self, catalogue: Catalogue, index: Index, images: Sequence[np.ndarray]) -> Matches:
        vectors = self.embed(images)
        distances, examples = catalogue.nearest_examples((1 - vectors @ index["vectors"].T).clip(0))
        scores = -SHARPNESS * np.log(distances + CLOSEST)
        return Matches(scores, distances, examples, distances.min(axis=1) > 1 - FAMILIAR)
