"""The files of the join models."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError
from estampage.models import fingerprint, open_network, shipped


@dataclass(frozen=True)
class JoinModels:
    """The networks, and the few numbers that weigh a candidate's context."""

    encoder: Path
    strokes: Path
    rim: Path
    strip: Path
    seam: Path
    """ISN, which only the method `eem` uses."""
    ranker: Path
    context: Path
    weights: tuple[float, ...] = ()
    """A factor for the log odds of each `SeamEvidence`, if somebody's own joins have set them."""

    @classmethod
    def within(cls, folder: Path) -> "JoinModels":
        return cls(
            encoder=folder / "edge_encoder.onnx",
            strokes=folder / "stroke_encoder.onnx",
            rim=folder / "rim_network.onnx",
            strip=folder / "strip_network.onnx",
            seam=folder / "seam_network.onnx",
            ranker=folder / "join_ranker.onnx",
            context=folder / "join_context.json",
        )

    @property
    def files(self) -> dict[str, Path]:
        """The paths, by the names of their fields."""
        return {name: path for name, path in vars(self).items() if isinstance(path, Path)}

    @property
    def library_key(self) -> str:
        """It changes when pieces must be encoded again."""
        return _joint_fingerprint(self.encoder, self.strokes, self.rim)

    @property
    def key(self) -> str:
        """It changes when pieces must be searched again."""
        networks = self.encoder, self.strokes, self.rim, self.strip, self.seam, self.ranker
        return _joint_fingerprint(*networks) + " ".join(map(str, self.weights))

    def misfit(self) -> str:
        """The name of a file that is missing, damaged or made for another version; "" if all can be used."""
        for name, path in self.files.items():
            model = getattr(SHIPPED, name)
            try:
                if not path.exists() or (
                    path != model and path.suffix == ".onnx" and _sizes(path) != _sizes(model)
                ):
                    return str(path.name)
            except EstampageError:
                return str(path.name)
        return ""


def _joint_fingerprint(*paths: Path) -> str:
    return hashlib.sha256("".join(map(fingerprint, paths)).encode()).hexdigest()[:16]


def _sizes(path: Path) -> list[list[int]]:
    """The fixed sizes of a network's inputs and outputs."""
    network = open_network(path)
    ends = [*network.get_inputs(), *network.get_outputs()]
    return [[size for size in end.shape if isinstance(size, int)] for end in ends]


SHIPPED = JoinModels.within(shipped("edge_encoder.onnx").parent)
