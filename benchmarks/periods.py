"""How well period and script group are told: `python benchmarks/periods.py DATA PART...`.

The parts are texts, sizes, own_groups, rubbings, scanner, joins, other_scripts and dating. The last is a test
set: choose nothing by it. `--work FOLDER` keeps the collections between runs.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from scipy import special, stats

import estampage
from estampage.exchange.tables import read_table, write_table
from estampage.joins.evidence.writing_size import size_log_odds
from estampage.names import name_key
from estampage.properties.dating.groups import GROUPS, PERIOD_OF, USUAL_SHARES
from estampage.properties.dating.model import load_dating
from estampage.properties.shares import collection_shares
from estampage.training.periods import cuts, material, sizes
from estampage.training.periods.__main__ import CONFIGS
from estampage.training.periods.wording import IN_PERIOD, wording_tables
from estampage.training.texts.material import read_bones, read_sentences
from estampage.workflows.estimates.clues import FragmentClues
from estampage.workflows.scans.entering import NewFragment, enter_fragments


def report(name, right, claimed):
    print(f"{name}: n {len(right)}, right {np.mean(right):.3f}, claimed {np.mean(claimed):.3f}", flush=True)


def texts(data, work):
    """Cross-validate the wording by hundreds of catalogue numbers, as typed and as misread."""
    folder = data / "inscriptions"
    aliases, listed = material.read_aliases(folder), material.read_listed_groups(folder)
    dated, misreadings = material.read_texts(folder, aliases), CONFIGS["shipped"].misreadings
    for name, table in wording_tables(folder, dated, aliases, misreadings).items():
        real = np.flatnonzero(table.folds >= 0)
        groups = special.softmax(table.sharpening * table.held_out_scores, axis=1)
        periods, true = groups @ IN_PERIOD, (table.targets[real] @ IN_PERIOD).argmax(axis=1)
        report(f"{name}, period", periods.argmax(axis=1) == true, periods.max(axis=1))
        merged = periods @ np.eye(5)[[0, 1, 2, 2, 4]]
        report(
            f"{name}, 3 and 4 as one", merged.argmax(axis=1) == np.where(true == 3, 2, true), merged.max(1)
        )
        names = [name_key(table.texts[row].name) for row in real]
        own = [(row, listed[key]) for row, key in zip(groups, names, strict=True) if key in listed]
        right = [GROUPS[row.argmax()] in allowed for row, allowed in own]
        report(f"{name}, listed script groups", right, [row.max() for row, _ in own])


def sizes_of_halves(data, work):
    """Weigh the sizes of two halves of one bone, and of halves of two bones."""
    path, model, rng = data / "inscriptions" / "train.csv", load_dating().size, np.random.default_rng(0)
    boxed, halves = sizes.read_boxed_signs(path), []
    for bone in read_bones(path):
        along = bone.boxes_px[bone.labels != "?", :2] @ rng.normal(size=2)
        signs = [boxed[bone.name][at] for at in np.argsort(along)]
        if all(both := [model.measure(signs[: len(signs) // 2]), model.measure(signs[len(signs) // 2 :])]):
            halves.append(both)
    a, b = np.transpose(halves, (1, 2, 0))
    for name, other in (("one bone", b), ("two bones", rng.permutation(b, axis=1))):
        log_odds = size_log_odds(a[0] - other[0], a[1], other[1])
        spread = stats.median_abs_deviation(a[0] - other[0], scale="normal")
        print(
            f"{name}: n {len(log_odds)}, spread {spread:.2f}, mean log odds {log_odds.mean():+.2f}, ", end=""
        )
        print(f"under -1: {np.mean(log_odds < -1):.3f}")


def own_groups(data, work):
    """Learn the subgroups of 賓 from the texts of half of the listed bones, and apply them to the others."""
    sentences = read_sentences(data / "inscriptions" / "sentences.csv")
    rows = read_table(data / "inscriptions" / "script-groups.csv")
    true = {row["fragment"]: row["coarse"][:2] for row in rows if row["coarse"] in ("典賓", "賓三/賓出")}
    with estampage.Collection(work / "own", create=True) as collection:
        enter(collection, {name: sentences[name] for name in true}, dict(list(true.items())[::2]))
        found = estampage.classify(collection)
        print(*found.own_groups.sentences())
        answers = {name: found[name].answers["script_group"] for name in list(true)[1::2]}
    placed = {name: one for name, one in answers.items() if one.own_group}
    report(
        "placed",
        [one.value == true[name] for name, one in placed.items()],
        [one.probability for one in placed.values()],
    )


def enter(collection, sentences, groups):
    """Enter some bones with their texts, and some of them with their script groups."""
    new = [
        NewFragment(
            name,
            [
                estampage.FragmentSide(
                    "obverse",
                    {"": tuple(map(" ".join, lines))},
                    {"組類": groups[name]} if name in groups else {},
                )
            ],
        )
        for name, lines in sentences.items()
    ]
    with collection.step(estampage.messages.Message("Add {names}", {"names": "texts"})):
        enter_fragments(collection, new)


def anonymous(data, work, name="rubbings", files=None):
    """Open a collection of rubbings under ids that name no catalogue. Return it and each id's file stem."""
    files = files or sorted((data / "rubbings").glob("*.jpg"))
    bones = sorted({path.stem.rstrip("ZFGJ") for path in files})
    ids = {bone: f"piece{number}" for number, bone in enumerate(np.random.default_rng(0).permutation(bones))}
    collection = estampage.Collection(work / name, create=True)
    if not collection.scan_keys():
        sides = {"": "", "Z": "obverse", "F": "reverse", "GJ": "socket"}
        rows = [
            (path, ids[bone := path.stem.rstrip("ZFGJ")], sides.get(path.stem[len(bone) :], ""), 300)
            for path in files
        ]
        write_table(work / f"{name}.csv", ["file", "id", "side", "dpi"], rows)
        estampage.add(collection, work / f"{name}.csv")
    return collection, {id_: bone for bone, id_ in ids.items()}


def rubbings(data, work):
    """Classify the real rubbings, book by book. Then part 師 from 賓 with the cut cross-validated."""
    collection, stems = anonymous(data, work)
    estampage.read_signs(collection)
    start, found = time.process_time(), estampage.classify(collection)
    print(
        f"{1000 * (time.process_time() - start) / len(collection.scan_keys()):.1f} ms a scan",
        *found.summary(),
    )
    parts = {"合集 師": "020", "合集 賓": "h05", "合補 賓": "b0", "懷特 賓": "w00", "懷特 黃": "w01"}
    for title, prefix in parts.items():
        own = [one.answers for one in found if stems[one.id].lower().startswith(prefix)]
        group = cuts.group_of_rubbing(prefix + "8")
        for key, true in (("period", PERIOD_OF[group]), ("script_group", title[-1] + "組")):
            report(
                f"{title}, {key}",
                [one[key].value == true for one in own],
                [one[key].probability or 0 for one in own],
            )

    fragments, model = collection.fragments(), load_dating()
    writing = FragmentClues(collection, fragments).writing
    pieces = {stems[one.id]: writing[one.key] for one in fragments if one.key in writing}
    held_out_scores = {}
    learnable, leads = {name.rstrip("ZFGJ") for name in cuts.training_rubbings()}, {}
    for fold in range(3):
        held_out = {name for name in pieces if material.number_of(name.split("-")[0]) // 50 % 3 == fold}
        own = replace(
            model,
            cut=cuts.fit_cut({name: pieces[name].signs for name in learnable & pieces.keys() - held_out}),
        )
        scores = {name: own.scores(pieces[name]) for name in held_out}
        held_out_scores |= {name: one for name, one in scores.items() if one is not None}
        leads |= {
            name: one[GROUPS.index("师")] - one[GROUPS.index("宾")]
            for name, one in scores.items()
            if one is not None
        }
    report_held_out(held_out_scores, parts)
    shi = [lead for name, lead in leads.items() if name.startswith("020")]
    for title in ("合集 賓", "合補 賓", "懷特 賓"):
        others = [lead for name, lead in leads.items() if name.lower().startswith(parts[title])]
        print(f"師 against {title}: area under the curve {np.mean(np.greater.outer(shi, others)):.3f}")


def report_held_out(scores, parts):
    """Report period and group for each part of the rubbings, allowing for the collection's shares."""
    true = np.array([GROUPS.index(cuts.group_of_rubbing(name)) for name in scores])
    groups, usual = special.softmax(list(scores.values()), axis=1), np.array(list(USUAL_SHARES.values()))
    shares = collection_shares([dict(enumerate(row)) for row in groups], dict(enumerate(usual)))
    groups *= np.array(list(shares.values())) / usual
    for key, into in (("period", IN_PERIOD), ("group", np.eye(len(GROUPS)))):
        chances = groups @ into
        right, claimed = chances.argmax(axis=1) == into[true].argmax(axis=1), chances.max(1) / chances.sum(1)
        for title, prefix in {**parts, "all": ""}.items():
            own = np.array([name.lower().startswith(prefix) for name in scores])
            report(f"held out, {title}, {key}", right[own], claimed[own])


def scanner(data, work):
    """Print every sixth rubbing again, paler, softer and coarser, and see whether the answers stay."""
    (folder := work / "reprinted").mkdir(exist_ok=True)
    files = sorted((data / "rubbings").glob("*[0-9].jpg"))[::6]
    for path in files:
        grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        coarse = cv2.resize(
            cv2.resize(grey, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA), grey.shape[::-1]
        )
        cv2.imwrite(
            str(folder / path.name),
            np.uint8(50 + 185 * (coarse / 255) ** 0.8),
            [cv2.IMWRITE_JPEG_QUALITY, 50],
        )
    runs = []
    for name, own in (("some", files), ("again", sorted(folder.iterdir()))):
        collection, stems = anonymous(data, work, name, own)
        runs.append(
            {stems[one.id]: one.answers["script_group"].value for one in estampage.classify(collection)}
        )
    print(
        "unchanged", np.mean([runs[0][name] == runs[1][name] for name in runs[0]]).round(3), "of", len(files)
    )
    print(Counter((runs[0][name], runs[1][name]) for name in runs[0] if runs[0][name] != runs[1][name]))


def joins(data, work):
    """Count the pairs of two script groups among the best 200, with the estimates and without any."""
    collection, stems = anonymous(data, work)
    for wanted in (True, False):
        with mock.patch("estampage.workflows.estimates.stored.are_requested", return_value=wanted):
            best = estampage.find_joins(collection, pictures_only=not wanted).best(200)
        pairs = [[stems[scan.fragment] for scan in (one.a, one.b)] for one in best]
        mixed = [pair for pair in pairs if len(set(map(cuts.group_of_rubbing, pair))) > 1]
        print("with" if wanted else "without", "estimates:", len(mixed), *map("+".join, mixed))


def other_scripts(data, work):
    """Count the answers for frescoes, for Egyptian walls, and for pages of Maya and Egyptian drawings."""
    (pages := work / "pages").mkdir(exist_ok=True)
    for script in ("maya/thompson", "fonts"):
        signs = sorted((data / "signs" / script).rglob("*.png"))
        for number in range(6 if signs else 0):
            chosen = np.random.default_rng(number).choice(signs, 4 * (number + 1))
            tiles = [
                np.pad(cv2.resize(cv2.imread(str(one), 0), (70, 70)), 10, constant_values=255)
                for one in chosen
            ]
            page = np.pad(
                np.hstack([np.vstack(own) for own in np.split(np.array(tiles), number + 1)]),
                30,
                constant_values=255,
            )
            cv2.imwrite(
                str(pages / f"{script[:4]}{number}.png"), np.pad(np.pad(page, 3), 60, constant_values=255)
            )
    walls = [path for path in (data / "boxes").glob("*.[jp][pn]g") if not path.stem[1:3].isdigit()]
    for name, sources in (("frescoes", [data / "photos"]), ("walls", walls), ("drawings", [pages])):
        with estampage.Collection(work / name, create=True) as collection:
            estampage.add(collection, sources)
            estampage.read_signs(collection)
            print(name, Counter(one.answers["period"].source for one in estampage.classify(collection)))


def dating(data, work):
    """Date the hand copies of 金璋. Periods 3 and 4 count as one, and no answer is a wrong one."""
    with estampage.Collection(work / "dating", create=True) as collection:
        estampage.add(collection, data / "dating" / "catalogue.csv")
        found = estampage.classify(collection)
        pairs = [
            (row["period"], found[row["id"]].answers["period"])
            for row in read_table(data / "dating" / "periods.csv")
        ]
    right = [true.replace("4", "3") == one.value.replace("4", "3") for true, one in pairs]
    report("dating", right, [one.probability or 0 for _, one in pairs])


if __name__ == "__main__":
    PARTS = {
        one.__name__: one for one in (texts, own_groups, rubbings, scanner, joins, other_scripts, dating)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=[*PARTS, "sizes"])
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (work := arguments.work or Path(temporary)).mkdir(exist_ok=True)
        for part in arguments.parts:
            PARTS.get(part, sizes_of_halves)(arguments.data.absolute(), work.absolute())
