"""Measure the comparison of hands: python benchmarks/hands.py DATA [PART...] [--out FOLDER]."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.hands import write_hands_report
from estampage.exchange.tables import read_table
from estampage.hands import bone2vec, leaks
from estampage.hands.design import Design, codes
from estampage.hands.ink import crop_to_ink, dark_on_light
from estampage.hands.probe import probe
from estampage.hands.samples import Samples, against_usual_form
from estampage.hands.separation import separate
from estampage.hands.strokes import describe
from estampage.hands.study import Question, study
from estampage.hands.wording import difference_sentence
from estampage.imaging.opening import open_picture

SCRIPTS = ("Greek", "Early_Aramaic", "Korean")
DIGILETS = {"5": range(5, 6), "digits": range(10), "small letters": range(10, 36), "capitals": range(36, 62)}


def load(table: Path, **where: str) -> Samples:
    rows = [row for row in read_table(table) if all(row[name] == value for name, value in where.items())]
    columns = {name: tuple(row[name] for row in rows) for name in rows[0] if name != "file"}
    pictures = tuple(open_picture(row.path()).grey for row in rows)
    return Samples(tuple(row["file"] for row in rows), pictures, columns)


def omniglot(data: Path, script: str) -> Samples:
    samples = load(data / "hands/omniglot/samples.csv", script=script)
    return replace(samples, pictures=tuple(map(crop_to_ink, samples.pictures)))


def hand_copies(data: Path, most_common: int) -> Samples:
    archive = np.load(data / "signs/oracle-hand-copies.npz")
    chosen = np.isin(archive["labels"], np.argsort(-np.bincount(archive["labels"]))[:most_common])
    signs = tuple(map(str, archive["labels"][chosen]))
    return Samples(tuple(map(str, np.flatnonzero(chosen))), tuple(archive["images"][chosen]), {"sign": signs})


def grouped(samples: Samples, groups) -> Samples:
    return replace(samples, columns=samples.columns | {"group": tuple(map(str, groups))})


def changed(samples: Samples, which, change) -> Samples:
    pictures = (change(grey, bool(chosen)) for grey, chosen in zip(samples.pictures, which, strict=True))
    return replace(samples, pictures=tuple(pictures))


def slanted(grey: np.ndarray, leaning: bool) -> np.ndarray:
    """Both groups are sheared, by 4° each way, so that resampling leaves the same marks on each."""
    grey = np.pad(grey, 12, constant_values=255)
    shear = np.tan(np.radians(4 if leaning else -4))
    warp = np.array([[1, -shear, shear * len(grey) / 2], [0, 1, 0]])
    return cv2.warpAffine(grey, warp, grey.shape[::-1], borderValue=255)


def darkened(grey: np.ndarray, dark: bool) -> np.ndarray:
    return (grey * 0.8).astype(np.uint8) if dark else grey


def figures(result) -> str:
    low, high = result.interval
    return f"{result.accuracy:.3f} ({low:.2f}-{high:.2f}), p {result.p_value:.3f}"


def writers(data: Path, out: Path) -> None:
    """Twenty writers of each script, signs held out."""
    for script in SCRIPTS:
        samples = omniglot(data, script)
        found = study(samples, Question("writer", ("sign",))).comparison
        pictures = dark_on_light(samples.pictures)
        alone = separate(describe(pictures).standardised(len(pictures)), found.design, permutations=1)
        print(f"{script}: strokes {figures(found.separation)}, {found.verdict}")
        print(f"  not set against its sign {alone.accuracy:.3f}; histogram {found.histogram.accuracy:.3f}")


def writers_bone2vec(data: Path, out: Path) -> None:
    for script in SCRIPTS:
        found = study(omniglot(data, script), Question("writer", ("sign",), "bone2vec")).comparison
        print(f"{script}: bone2vec {figures(found.separation)}, {found.verdict}")


def digilets(data: Path, signs: range) -> Samples:
    archive = np.load(data / "hands/digilets/samples.npz")
    chosen = np.isin(archive["sign"], signs)
    columns = {name: tuple(map(str, archive[name][chosen])) for name in ("hand", "writer", "sign")}
    return Samples(tuple(map(str, np.flatnonzero(chosen))), tuple(archive["images"][chosen]), columns)


def left_and_right(data: Path, method: str, sets: list[str]) -> None:
    for name in sets:
        samples = digilets(data, DIGILETS[name])
        found = study(
            samples, Question("hand", method=method, repeats=10 * (method != "strokes" and name == "5"))
        )
        comparison, writer = found.comparison, codes(samples.column("writer"))
        right = comparison.separation.predicted == comparison.design.labels
        by_majority = np.bincount(writer, right) / np.bincount(writer) > 0.5
        hand = comparison.design.labels[np.unique(writer, return_index=True)[1]]
        print(
            f"{name}, {len(samples)} samples: {method} {figures(comparison.separation)}, {comparison.verdict}"
        )
        print(f"  histogram {figures(comparison.histogram)}; size {figures(comparison.size)}")
        print("  writers mostly placed rightly:", np.bincount(hand, by_majority), "of", np.bincount(hand))
        print(" ", [difference_sentence(found, one) for one in found.differences[:3]])
        if found.probe:
            recalls = {group: round(score.recall, 2) for group, score in found.probe.groups.items()}
            print(
                f"  probe {found.probe.accuracy:.3f}, recalls {recalls}",
                [round(r.accuracy, 2) for r in found.repeats],
            )


def handedness(data: Path, out: Path) -> None:
    """Left against right hands, with writers held out."""
    left_and_right(data, "strokes", list(DIGILETS))


def handedness_bone2vec(data: Path, out: Path) -> None:
    """The same by Bone2Vec. The digit 5 is the paper's first experiment."""
    left_and_right(data, "bone2vec", ["5", "digits", "capitals"])


def two_signs(data: Path, out: Path) -> None:
    """The paper's second experiment."""
    samples, settings = hand_copies(data, 2), bone2vec.Settings()
    found = study(samples, Question("sign", method="bone2vec", repeats=10))
    design, repeats = found.comparison.design, [repeat.accuracy for repeat in found.repeats]
    squares = bone2vec.to_squares(dark_on_light(samples.pictures), settings)
    print(f"{len(samples)} samples: {found.probe}")
    splits = [found.probe, *(probe(squares, design, settings, seed=seed) for seed in range(1, 5))]
    print("five splits", np.round([split.accuracy for split in splits], 3))
    print(f"ten thirds {np.mean(repeats):.3f} ({min(repeats):.2f}-{max(repeats):.2f})")
    print(f"augmented {probe(squares, design, settings, copies=2, flips=True).accuracy:.3f}")
    print("cross-validated", figures(found.comparison.separation), found.comparison.verdict)
    print("histogram", figures(found.comparison.histogram))
    print("strokes", figures(study(samples, Question("sign")).comparison.separation))
    print(bone2vec.choose_settings(squares[::4], settings))


def real_signs(data: Path, out: Path) -> None:
    """Whether simple and complex signs part: the thirds of the classes with fewest and most junctions."""
    samples = load(data / "signs/oracle-binarised/catalogue.csv")
    strokes, signs = describe(dark_on_light(samples.pictures)), codes(samples.column("label"))
    junctions = np.bincount(signs, strokes.vectors[:, strokes.traits.index("junctions")]) / np.bincount(signs)
    third = np.digitize(junctions, np.quantile(junctions, (1 / 3, 2 / 3)))[signs]
    samples = grouped(samples, np.where(third, "complex", "simple")).where(third != 1)
    found = study(samples, Question("group", method="bone2vec"))
    print(f"{len(samples)} samples: {figures(found.comparison.separation)}, {found.comparison.verdict}")
    print("histogram", figures(found.comparison.histogram), "\ndistances", found.map().distances.round(2))
    write_hands_report(out / "real-signs.html", found)


def shuffled(data: Path, out: Path) -> None:
    """How often meaningless labels give p < 0.05, in 100 runs."""
    samples = omniglot(data, "Korean")
    samples = samples.where(codes(samples.column("sign")) < 12)
    writer = codes(samples.column("writer"))
    vectors = describe(dark_on_light(samples.pictures)).vectors
    vectors = against_usual_form(vectors, samples.column("sign"), len(samples))
    alarms = dict.fromkeys(("writers shuffled", "writers split at random", "the same, ignoring writers"), 0)
    for seed in range(100):
        rng = np.random.default_rng(seed)
        arbitrary = rng.permutation(20)[writer] % 2
        designs = (
            Design(
                tuple(map(str, range(20))), rng.permutation(writer), {"sign": codes(samples.column("sign"))}
            ),
            leaks.plan(grouped(samples, arbitrary), "group"),
            Design(("0", "1"), arbitrary, {}),
        )
        for name, design in zip(alarms, designs, strict=True):
            alarms[name] += separate(vectors, design, permutations=199, seed=seed).p_value < 0.05
    print(alarms)


def planted(data: Path, out: Path) -> None:
    """A slant of 8°, and then a change of brightness, given to ten writers of twenty."""
    samples = omniglot(data, "Korean")
    samples = samples.where(codes(samples.column("sign")) < 20)
    half = codes(samples.column("writer")) % 2
    for change in (slanted, darkened):
        found = study(changed(grouped(samples, half), half, change), Question("group"))
        print(change.__name__, figures(found.comparison.separation), found.comparison.verdict, end="; ")
        print(
            f"histogram {found.comparison.histogram.accuracy:.2f}", [d.trait for d in found.differences[:1]]
        )


def unknowns(data: Path, out: Path) -> None:
    """Attribution to two groups of pen references that differ in slant."""
    korean, drawings = omniglot(data, "Korean"), load(data / "signs/oracle-drawings/catalogue.csv")
    writer, sign = codes(korean.column("writer")), codes(korean.column("sign"))
    copies = hand_copies(data, 5)
    pens = {
        "Omniglot": korean.where((writer < 12) & (sign < 20)),
        "drawings": drawings.where(np.arange(len(drawings)) % 6 == 0),
        "hand copies": replace(copies, pictures=tuple(dark_on_light(copies.pictures))),
    }
    rubbings = {
        "rubbing crops": load(data / "signs/oracle-crops/labels.csv"),
        "binarised rubbings": load(data / "signs/oracle-binarised/catalogue.csv").where([1, 0, 0, 0] * 140),
    }
    others = korean.where((writer >= 12) & (sign >= 20))
    others = changed(others, codes(others.column("writer")) < 2, slanted)
    for pen, references in pens.items():
        half = np.random.default_rng(0).permutation(len(references)) % 2
        references = changed(grouped(references, half), half, slanted)
        kinds = rubbings | ({"other writers and signs, 25% leaning": others} if pen == "Omniglot" else {})
        for kind, unknown in kinds.items():
            found = study(references + unknown, Question("group"))
            result = found.attribution
            print(f"{kind} against {pen}: {result.obstacle}, {result.unlike.mean():.0%} unlike", end=" ")
            print(result.shares.get("1", ""))
    write_hands_report(out / "cannot-tell.html", found)


PARTS = (
    writers,
    writers_bone2vec,
    handedness,
    handedness_bone2vec,
    two_signs,
    real_signs,
    shuffled,
    planted,
    unknowns,
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
    parser.add_argument("--out", type=Path, help="Keep the reports here.")
    options = parser.parse_args()
    by_name = {part.__name__: part for part in PARTS}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or by_name:
            print(f"== {name}", flush=True)
            by_name[name](options.data, options.out or Path(scratch))
