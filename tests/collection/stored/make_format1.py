"""Makes `format1-every-kind.zip`. Run it with commit b839ce7 installed, never with a later Estampage.

The archive holds the scans, a collection with every kind of decision, its exported decisions, what that
release read from it, and a second collection in states that later rules forbid.
"""

import json
import os
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from estampage.workflows.duplicate_links import decide_fragments
from estampage.workflows.joining.decisions import accept_join, defer_join
from estampage.workflows.joining.verdicts import Standing, read_verdicts
from PIL import Image, ImageDraw

import estampage
from estampage.imaging.geometry import Pose
from estampage.workflows import light_tables, outlines, review, scan_edits, sign_catalogue, sign_edits
from estampage.workflows.signs import placed_signs

NAMES = [
    "h02235Z",
    "h02235F",
    "乙補3283",
    "007",
    "7",
    "A",
    "B",
    "C",
    "C1正",
    "C1反",
    "D",
    "E",
    "G",
    "K",
    "M",
]
RING = [[25, 30], [90, 30], [90, 120], [25, 120]]
BOX = [[40, 40], [60, 40], [60, 70], [40, 70]]


def draw(path, number):
    image = Image.new("1", (130, 160), 1)
    pen = ImageDraw.Draw(image)
    pen.polygon([(20, 32), (55, 20), (98, 35 + number), (92, 118), (47, 138), (28, 95)], fill=0)
    pen.line([(40, 50), (75, 55 + number)], fill=1)
    path.parent.mkdir(exist_ok=True)
    image.save(path)


def table(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def decide_everything(bones):
    def scan(name, number=0):
        return bones.fragment(name).scans[number]

    accept_join(bones, scan("h02235", 1), scan("乙補3283"), Pose(0, 22, 0), author="first", note="貞 runs on")
    estampage.accept(bones, "乙補3283", "007", distant=True, author="second")
    estampage.reject(bones, "A", "7", author="first", note="two hands")
    defer_join(bones, scan("7"), scan("D"), note="ask to see it")
    estampage.reject(bones, "D", "E")
    estampage.retract_join(bones, "D", "E")
    estampage.import_known_joins(bones, table("known.txt", "E+G\n"))
    decide_fragments(bones, "007", "K", "accepted", note="one rubbing")
    decide_fragments(bones, "7", "K", "rejected")
    review.rule_on_duplicate(bones, scan("D"), scan("G"), "deferred", seen="")
    scan_edits.rename(bones, "h02235", "合集2235")
    scan_edits.set_aliases(bones, "乙補3283", ["乙8079", "丙1"])
    scan_edits.set_aliases(bones, "乙補3283", ["乙8079"])
    scan_edits.merge(bones, ["B", "A"])
    scan_edits.split(bones, scan("C1", 0), "C2")
    scan_edits.rename(bones, "E", "wrong")
    bones.undo()
    scan_edits.describe_scans(bones, [scan("D")], side="reverse", medium="copy", dpi=110)
    estampage.add(bones, table("about.csv", "id,dpi,組類,釋文\n007,105,賓組,癸巳卜賓貞\nG,,黃組,\n"))
    keys = scan("E").key, scan("G").key
    estampage.add(bones, table("swap.csv", "id,scan_key\nG,{}\nE,{}\n".format(*keys)))
    outlines.correct_outlines(bones, scan("7"), [RING])
    outlines.mark_rim(bones, scan("7"), [RING[:2]])
    outlines.mark_rim(bones, scan("7"), [RING[1:]])
    signs = [sign_edits.add_sign(bones, scan("K"), np.add(BOX, [0, down]).tolist()) for down in (0, 30, 60)]
    sign_edits.confirm_sign(bones, scan("K"), signs[0], "貞")
    sign_edits.delete_sign(bones, scan("K"), signs[1])
    sign_edits.reorder_signs(bones, scan("K"), [[signs[2], signs[0]]])
    draw(Path("drawings/卜.png"), 0)
    catalogue = estampage.read_catalogue(Path("drawings"), print)
    sign_catalogue.choose_catalogue(bones, catalogue, "drawings", order="left-to-right")
    piece = {"scan": scan("7").key, "part": 0, "pose": [0.5, 1.0, 2.0], "opacity": 1.0}
    saved = light_tables.save_light_table(bones, {"id": "", "version": 0, "name": "試", "pieces": []})
    light_tables.save_light_table(bones, saved | {"pieces": [piece]})
    estampage.remove(bones, ["M"], note="a blank")
    scan_edits.rename(bones, "C", "M")
    estampage.remove(bones, ["合集2235反"])
    estampage.add(bones, "scans/h02235F.png")


def as_released(bones):
    def verdicts(kind):
        return [
            [
                one.status,
                one.a.label,
                one.b.label,
                one.b_to_a_px,
                one.touching,
                one.action.author,
                one.action.note,
            ]
            for one in read_verdicts(bones, kind)
        ]

    return {
        "scans": [asdict(scan) for scan in bones.scans()],
        "removed": [scan.key for scan in bones.scans(removed=True) if scan.removed],
        "joins": verdicts("join"),
        "duplicates": verdicts("duplicate"),
        "groups": Standing(bones).groups(),
        "history": [asdict(step) for step in light_tables.deliberate_steps(bones)],
        "tables": light_tables.light_tables(bones),
        "signs": [
            [one.id, one.polygon_px, one.confirmed]
            for one in placed_signs(bones, bones.fragment("K").scans[0])
        ],
    }


def break_later_rules(bones):
    estampage.accept(bones, "A", "B", distant=True)
    estampage.add(bones, table("merge.csv", "file,id\nscans/B.png,A\n"))
    scan_edits.rename(bones, "7", "合集2235")
    estampage.accept(bones, "D", "E", distant=True)
    estampage.accept(bones, "E", "G", distant=True)
    decide_fragments(bones, "D", "G", "accepted")


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("format1-every-kind")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for number, name in enumerate(NAMES):
            draw(Path(f"scans/{name}.png"), number)
        with estampage.Collection("bones", create=True) as bones:
            estampage.add(bones, "scans", dpi=100)
            decide_everything(bones)
            estampage.export_decisions(bones, Path("decisions.json"))
            Path("released.json").write_text(json.dumps(as_released(bones)), encoding="utf-8")
        with estampage.Collection("forbidden", create=True) as bones:
            estampage.add(bones, "scans", dpi=100)
            break_later_rules(bones)
        for name in ("bones", "forbidden"):
            shutil.rmtree(f"{name}/cache")
        shutil.make_archive(str(target), "zip")
