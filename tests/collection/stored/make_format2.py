"""Makes `format2-sides.zip`. Run it with commit 833af9b installed, never with a later Estampage.

The archive holds the scans, a collection with sides, texts, merges and undone steps, its exported
decisions, and what that release read from it.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

import estampage

NAMES = ["合集1正", "合集1反", "合集2反", "合集3", "合集4", "合集5", "合集6", "合集7", "B1915"]
NOTES = "id,備註,period\n合集1正,朱書,1\n合集1反,記事刻辭,\n"


def draw(path, number):
    image = Image.new("L", (130, 150), 255)
    ImageDraw.Draw(image).polygon([(20, 30), (80 + 3 * number, 25), (90, 120), (25, 125)], fill=20)
    path.parent.mkdir(exist_ok=True)
    image.save(path)


def make():
    for number, name in enumerate(NAMES):
        draw(Path("scans", f"{name}.png"), number)
    draw(Path("again", "合集7.png"), len(NAMES))
    Path("notes.csv").write_text(NOTES, encoding="utf-8")
    with estampage.Collection("bones", create=True) as bones:
        estampage.add(bones, ["scans", "again"], dpi=100)
        estampage.add(bones, "notes.csv")
        estampage.set_transcription(bones, "合集1", ["貞勿使人于畫"], author="first")
        estampage.set_transcription(bones, "合集2", ["王占曰吉"], author="first")
        estampage.set_transcription(bones, "合集3", ["癸巳卜"])
        estampage.set_transcription(bones, "合集4", ["旬亡禍"])
        estampage.merge(bones, ["合集3", "合集4"])
        estampage.set_transcription(bones, "合集5", ["甲子卜"])
        estampage.merge(bones, ["合集5", "合集6"])
        bones.undo()
        estampage.rename(bones, "合集6", "合集66")
        estampage.set_transcription(bones, "合集2", ["王占曰其雨"])
        bones.undo()
        estampage.export_decisions(bones, "decisions.json")
        released = {
            one.id: {
                "scans": [scan.key for scan in one.scans],
                "aliases": one.aliases,
                "former_ids": one.former_ids,
                "transcription": one.transcription,
                "cells": [scan.metadata for scan in one.scans],
            }
            for one in bones.fragments()
        }
    Path("released.json").write_text(json.dumps(released, ensure_ascii=False), encoding="utf-8")
    shutil.rmtree("bones/cache")


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("format2-sides")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make()
        shutil.make_archive(str(archive), "zip", folder)
