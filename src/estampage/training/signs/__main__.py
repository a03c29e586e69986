"""Make the sign models: `python -m estampage.training.signs DATA OUT`.

The configuration `refine` goes on from the shipped networks. `anew` starts from `DATA/resnet18.npz`.
"""

import shutil
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import joblib
import numpy as np
import torch

from estampage.exchange.sign_files import read_signs
from estampage.signs.catalogue import Sign
from estampage.signs.detection import WORKING_DPI
from estampage.signs.encoder import Encoder
from estampage.signs.finding import SignModels
from estampage.signs.framing import frame
from estampage.training.eight_bits import quantise
from estampage.training.loop import Schedule, seeded
from estampage.training.onnx_files import load_weights, read_weights
from estampage.training.signs import grounds, material
from estampage.training.signs.check import fit_check
from estampage.training.signs.classes import fit_classes, write_classes
from estampage.training.signs.detector import TileMaker, train_detector
from estampage.training.signs.encoder import Source, train_encoder
from estampage.training.signs.material import Drawings
from estampage.training.signs.naming import Names
from estampage.training.signs.networks import SignDetector, SignEncoder
from estampage.training.signs.pages import Script
from estampage.training.signs.plates import plate_files, read_plate
from estampage.training.signs.real import DPI, Rubbing, read_rubbings
from estampage.training.stages import Run, recipe_command

ON_BONE = {"rubbing": 0.76, "drawing": 0.21, "photograph": 0.03}
ON_WALLS = {"photograph": 0.74, "drawing": 0.21, "rubbing": 0.05}
# The one-consonant signs and their usual variants, which make up much of any Egyptian text.
ALPHABET = (
    "G1 M17 M17A Z4 D36 G43 Z7 D58 Q3 I9 G17 N35 D21 O4 "
    "V28 Aa1 F32 O34 S29 N37 N29 V31 W11 X1 V13 D46 I10 E23"
)
MOST_DRAWN = 40
"""Of one sign, how many of the plates' copies are redrawn as shapes."""
REAL_WEIGHT = 2.0
"""A real sign counts as so many drawings when the classes are fitted."""


@dataclass(frozen=True)
class Config:
    encoder: Schedule
    detector: Schedule
    first_encoder: Schedule | None = None
    """Learn the numbered classes from ImageNet weights, instead of starting from the shipped networks."""


CONFIGS = {
    "refine": Config(Schedule(720, 0.0005, weight_decay=0), Schedule(1800, 0.0005, weight_decay=0)),
    "anew": Config(
        *(Schedule(n, rate, weight_decay=0) for n, rate in ((12000, 0.0018), (19000, 0.002), (1900, 0.0028)))
    ),
}


def drawings(run: Run[Config]) -> None:
    """Turn the drawings into shapes, and wipe the signs off real rubbings."""
    folder, names, rng = run.data / "signs", _names(run), np.random.default_rng(0)
    _keep(run, "named", Drawings.of(material.read_named(folder, names)))
    _keep(run, "copies", Drawings.of(material.read_copies(folder)))
    _keep(run, "egyptian", Drawings.of(read_signs(folder / "fonts" / "NewGardinerSMP.ttf")))
    resized = partial(
        cv2.resize, dsize=None, fx=WORKING_DPI / DPI, fy=WORKING_DPI / DPI, interpolation=cv2.INTER_AREA
    )
    wiped = list(
        filter(None, (grounds.wipe(resized(one.grey), rng) for one in read_rubbings(run.data, "train")))
    )
    _keep(run, "grounds", wiped)
    _keep(run, "patches", grounds.patches(wiped, 6000, rng))


def plates(run: Run[Config]) -> None:
    """Label the plates of whole shells through their hand copies, with the shipped models."""
    names = _names(run)
    for use, paths in plate_files(run.data).items():
        _keep(run, f"plates_{use}", [read_plate(path, SignModels(), names) for path in paths])


def first_networks(run: Run[Config]) -> None:
    """The networks that the later stages start from."""
    encoder_file, detector_file = run.out / "first_encoder.onnx", run.out / "first_detector.onnx"
    if not (schedule := run.config.first_encoder):
        shutil.copy(SignModels().encoder, encoder_file)
        shutil.copy(SignModels().detector, detector_file)
        return
    with seeded(schedule.seed):
        first_encoder, first_detector = SignEncoder(), SignDetector()
    with np.load(run.data / "resnet18.npz") as resnet:
        first_encoder.start_from({name: torch.tensor(weight) for name, weight in resnet.items()})
    copies, named = _kept(run, "copies"), _kept(run, "named")
    sources = [
        Source("numbers", copies.shapes, copies.labels, 144, ON_BONE),
        Source("names", named.shapes, named.labels, 48, ON_BONE),
        _egyptian_source(run, 64),
    ]
    train_encoder(
        first_encoder,
        sources,
        _kept(run, "patches"),
        schedule,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    first_encoder.export(encoder_file)
    first_detector.start_from(read_weights(encoder_file))
    first_detector.export(detector_file)


def naming(run: Run[Config]) -> None:
    """Gather every oracle-bone shape that can be named."""
    copies, named = _kept(run, "copies"), _kept(run, "named")
    labels = material.name_copies(copies, named, Encoder(run.out / "first_encoder.onnx"))
    traced = [Sign(image, label) for image, label in zip(copies.images, labels, strict=True) if label]
    drawn = list(map(Sign, named.images, named.labels))
    ligatures = Drawings.of(material.compose_ligatures(traced + drawn, _names(run), np.random.default_rng(0)))
    copied = [sign for plate in _kept(run, "plates_train") for sign in plate.drawn]
    parts = named, ligatures, Drawings.of(material.at_most(copied, MOST_DRAWN))
    script = Drawings(
        [*(sign.image for sign in traced), *(image for part in parts for image in part.images)],
        np.concatenate([labels[labels != ""], *(part.labels for part in parts)]),
        np.concatenate([copies.shapes[labels != ""], *(part.shapes for part in parts)]),
    )
    _keep(run, "script", script)


def encoder(run: Run[Config]) -> None:
    """Learn the named signs, redrawn in every medium and as real rubbings show them."""
    script, copies, plates = _kept(run, "script"), _kept(run, "copies"), _plates(run, "train")
    fragments = _real_signs(read_rubbings(run.data, "train"), (0.05, 0.15, 0.25, 0.4))
    on_plates = _real_signs(plates, (0.03, 0.1, 0.3)) + _real_signs(_pieces(run, plates, 30), (0.08,))
    sources = [
        Source("numbers", copies.shapes, copies.labels, 28, ON_BONE),
        Source(
            "names",
            script.shapes,
            script.labels,
            88,
            ON_BONE,
            1,
            _chances(script.labels, _names(run).frequency, 0.35),
        ),
        _real_source(fragments, 24),
        _real_source(on_plates, 68),
        _egyptian_source(run, 48),
    ]
    network = SignEncoder()
    load_weights(network, run.out / "first_encoder.onnx")
    train_encoder(
        network,
        sources,
        _kept(run, "patches"),
        run.config.encoder,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    network.export(_models(run).encoder)


def quick_encoder(run: Run[Config]) -> None:
    """Copy the encoder in 8 bits, with the ranges that signs on rubbings and hand copies reach."""
    real = _real_signs(read_rubbings(run.data, "train", every=4), (0.15,))
    drawn = material.read_copies(run.data / "signs")[::80]
    frames = np.array([frame(sign.image) for sign in (*real, *drawn)])[:, None]
    quantise(_models(run).encoder, np.array_split(frames, 32), copy_to=_models(run).quick_encoder)


def detector(run: Run[Config]) -> None:
    """Learn from real layouts that are drawn on wiped rubbings, and from the real rubbings themselves."""
    script, egyptian = _kept(run, "script"), _kept(run, "egyptian")
    rows = {label: np.flatnonzero(script.labels == label) for label in np.unique(script.labels)}
    maker = TileMaker(
        Script(script.shapes, rows, material.read_layouts(run.data / "inscriptions" / "train.csv")),
        np.repeat(egyptian.shapes, 1 + 39 * np.isin(egyptian.labels, ALPHABET.split()), axis=0),
        _kept(run, "grounds"),
        read_rubbings(run.data, "train"),
        _plates(run, "train"),
    )
    network = SignDetector()
    load_weights(network, run.out / "first_detector.onnx")
    train_detector(network, maker, run.config.detector, checkpoint=run.checkpoint, progress=run.progress)
    network.export(_models(run).detector)
    quantise(_models(run).detector, maker.batch(200, np.random.default_rng(0))[0][:, None])


def classes(run: Run[Config]) -> None:
    """Sum up all drawings and real signs as forms of each class."""
    script, models = _kept(run, "script"), _models(run)
    real = _real_signs(read_rubbings(run.data, "train") + _plates(run, "train"), (0.06,))
    vectors = material.embed_all(Encoder(models.encoder), [*script.images, *(sign.image for sign in real)])
    labels = np.array([*script.labels, *(sign.label for sign in real)])
    weights = np.repeat([1, REAL_WEIGHT], [len(script.labels), len(real)])
    write_classes(fit_classes(vectors, labels, weights, _names(run).frequency), models.classes)


def check(run: Run[Config]) -> None:
    """Fit the second opinion on boxes. With pieces of the plates too, it takes whole signs for broken."""
    fit_check(read_rubbings(run.data, "aside"), _models(run))


def _models(run: Run[Config]) -> SignModels:
    return SignModels(*(run.out / path.name for path in vars(SignModels()).values()))


def _names(run: Run[Config]) -> Names:
    return Names.read(run.data / "inscriptions")


def _keep(run: Run[Config], name: str, value: object) -> None:
    joblib.dump(value, run.out / f"{name}.joblib")


def _kept(run: Run[Config], name: str) -> Any:
    return joblib.load(run.out / f"{name}.joblib")


def _plates(run: Run[Config], use: str) -> list[Rubbing]:
    return [plate.rubbing for plate in _kept(run, f"plates_{use}")]


def _pieces(run: Run[Config], plates: list[Rubbing], count: int) -> list[Rubbing]:
    """Break `count` pieces out of a usual plate, and more out of one with more signs."""
    rng, shapes = np.random.default_rng(0), _kept(run, "grounds")
    usual = np.mean([np.sum(plate.names != "") for plate in plates])
    return [
        plate.piece(shapes[rng.integers(len(shapes))], rng)
        for plate in plates
        for _ in range(round(count * np.sum(plate.names != "") / usual))
    ]


def _real_signs(rubbings: list[Rubbing], rooms: tuple[float, ...]) -> list[Sign]:
    rng = np.random.default_rng(0)
    return [sign for one in rubbings for room in rooms for sign in one.named_signs(room, rng)]


def _real_source(signs: list[Sign], count: int) -> Source:
    labels = np.array([sign.label for sign in signs])
    chances = _chances(labels, Counter(labels), 0.6)
    return Source("names", [sign.image for sign in signs], labels, count, {"own": 1}, 1, chances)


def _chances(labels: np.ndarray, frequency: Counter[str], power: float) -> np.ndarray:
    """Chances that favour common signs, however many examples each has."""
    examples = Counter(labels)
    weights = np.array([(frequency[label] + 1) ** power / examples[label] for label in labels])
    return weights / weights.sum()


def _egyptian_source(run: Run[Config], count: int) -> Source:
    egyptian = _kept(run, "egyptian")
    chances = _chances(egyptian.labels, Counter(dict.fromkeys(ALPHABET.split(), 4)), 1)
    return Source("gardiner", egyptian.shapes, egyptian.labels, count, ON_WALLS, 0.7, chances)


if __name__ == "__main__":
    recipe_command(
        [drawings, plates, first_networks, naming, encoder, quick_encoder, detector, classes, check], CONFIGS
    )()
