"""The files of the join models."""

from dataclasses import dataclass
from pathlib import Path

from estampage.models import fingerprint, shipped


@dataclass(frozen=True)
class JoinModels:
    """The files of the four networks, and of the few numbers that weigh a candidate's context."""

    encoder: Path
    seam: Path
    strip: Path
    ranker: Path
    context: Path

    @classmethod
    def within(cls, folder: Path) -> "JoinModels":
        return cls(
            encoder=folder / "edge_encoder.onnx",
            seam=folder / "seam_network.onnx",
            strip=folder / "strip_network.onnx",
            ranker=folder / "join_ranker.onnx",
            context=folder / "join_context.json",
        )

    @property
    def library_key(self) -> str:
        """It changes when pieces must be encoded again."""
        return fingerprint(self.encoder)

    @property
    def key(self) -> str:
        """It changes when pieces must be searched again."""
        return "-".join(fingerprint(path) for path in (self.encoder, self.seam, self.strip, self.ranker))

    def misfit(self) -> str:
        """The name of a file that is missing or was made for another version, or "" if all can be used."""
        return next((path.name for path in vars(self).values() if not path.exists()), "")


SHIPPED = JoinModels.within(shipped("edge_encoder.onnx").parent)
