"""Texts without pictures: restoring, partners, and a corpus of 160,000.

python benchmarks/concordance.py DATA restore partners scale
`restore_training` and `parted` use training bones alone, and are for choosing settings.
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import estampage
from estampage.exchange.tables import read_table
from estampage.spelling import single_signs
from estampage.texts import Corpus, Language, PartnerTexts, find_parallels, shipped_language
from estampage.texts.corpus import Line, coded_signs
from estampage.texts.restoring import LIKELY, Restorer, bigram_odds
from estampage.texts.transcription import is_crack_note
from estampage.training.texts.material import HELD_OUT, fold_of, read_bones, read_sentences
from estampage.training.texts.partners import parted_corpus

QUERIES = ("婦好", "貞", "卜?貞", "王*往*雨", "^癸?卜*旬亡禍$", "(雨 OR 雪) AND 王 NOT 不")
FILTERS = ({"diviner": "賓"}, {"date": "癸巳"}, {"book": "合集"}, {"period": "1"})


def sentences_of(data: Path) -> dict:
    return read_sentences(data / "inscriptions" / "sentences.csv")


def masked_figures(known: list, bones: list, language: Language, masks: int) -> dict:
    """Mask one sign of the bones at a time, or all from it on, and compare the proposals with bigrams."""
    bones = [[[sign for label in text for sign in single_signs(label)] for text in bone] for bone in bones]
    places = [
        (bone, line, place)
        for bone in bones
        for line, text in enumerate(bone)
        for place, sign in enumerate(text)
        if sign != "?" and not is_crack_note(text) and len(coded_signs(sign)) == 1
    ]
    places = random.Random(0).sample(places, min(masks, len(places)))
    cases = [(*one, "□") for one in places] + [(*one, "…") for one in places[::2]]

    def masked(bone: list, line: int, place: int, mark: str) -> list[Line]:
        own = [*bone[line][:place], mark, *bone[line][place + 1 :] * (mark == "□")]
        # No masked copy may be a witness for another.
        texts = [*bone[:line], own, *bone[line + 1 :]]
        return [Line(" ".join(text), beliefs=dict.fromkeys(range(len(text)), LIKELY)) for text in texts]

    corpus = Corpus.of([*(masked(*one) for one in cases), *([Line(" ".join(t)) for t in b] for b in known)])
    figures = defaultdict(list)
    for piece, (bone, line, place, mark) in enumerate(cases):
        truth = corpus.variants.of_label(bone[line][place])[0]
        at, line = len(coded_signs(" ".join(bone[line][:place]))), corpus.first_lines[piece] + line
        proposals = Restorer(corpus, [piece], language).propose(line)
        offered = next((one.candidates for one in proposals if one.place == at), [(0, 0)])
        words, sure = [word for word, _ in offered], offered[0][1]
        figures[f"{mark} written"].append(sure >= LIKELY)
        if sure >= LIKELY:
            figures[f"{mark} of those, right"].append(truth == words[0])
            figures[f"{mark} of those, claimed"].append(sure)
        if mark == "□":
            odds = bigram_odds(language, corpus.words[1, slice(*corpus.first_signs[line:][:2])].tolist(), at)
            bigram = [one for one in sorted(odds, key=odds.get, reverse=True)[:4] if one]
            for name, ranked in (
                ("", words),
                ("bigram, ", [corpus.variants.words.get(w, w) for w in bigram]),
            ):
                figures[f"{name}first"].append(truth == ranked[0])
                figures[f"{name}of three"].append(truth in ranked[:3])
    return {"masks": len(places)} | {name: round(np.mean(own), 3) for name, own in sorted(figures.items())}


def restore(data: Path, folder: Path, count: int) -> dict:
    """Restore masked signs of the test bones, among the training sentences."""
    bones = [
        [bone.labels[bone.inscriptions == number].tolist() for number in np.unique(bone.inscriptions)]
        for bone in read_bones(data / "inscriptions" / "test.csv")
    ]
    return masked_figures(list(sentences_of(data).values()), bones, shipped_language(), 2000)


def restore_training(data: Path, folder: Path, count: int) -> dict:
    known, bones = [], []
    for name, bone in sentences_of(data).items():
        (bones if fold_of(name) == HELD_OUT else known).append(bone)
    return masked_figures(known, bones, Language.count(known), 800)


def recalls(lists: list[tuple[object, list]]) -> dict:
    """Give the share of lists that have their true partner among the first 1, 10 and 100."""
    return {f"R@{k}": round(np.mean([true in found[:k] for true, found in lists]), 3) for k in (1, 10, 100)}


def partners(data: Path, folder: Path, count: int) -> dict:
    """Rank the partners of published joins among all the texts."""
    pairs = [(row["a"], row["b"]) for row in read_table(data / "texts" / "same-bone.csv")]
    pairs += [pair[::-1] for pair in pairs]
    with estampage.Collection(folder / "texts", create=True) as bones:
        entered = len(estampage.add(bones, data / "texts" / "catalogue.csv").entered)
        found = [(b, [one.b for one in estampage.find_text_partners(bones, a, top=100)]) for a, b in pairs]
        alike = [(b, [one.id for one in estampage.find_parallels(bones, a, top=100)]) for a, b in pairs]
    return {"fragments": entered, "queries": len(pairs), "partners": recalls(found), "like": recalls(alike)}


def parted(data: Path, folder: Path, count: int) -> dict:
    """Rank the other halves of parted training bones, by their texts alone."""
    texts, layouts = (
        sentences_of(data),
        {one.name: one for one in read_bones(data / "inscriptions" / "train.csv")},
    )
    names = [name for name in texts if fold_of(name) == HELD_OUT]
    language = Language.count(bone for name, bone in texts.items() if fold_of(name) != HELD_OUT)
    corpus, halves = parted_corpus(texts, layouts, names, np.random.default_rng(1))
    compared = PartnerTexts(corpus, language)
    _, b, log_odds = compared.candidates(np.arange(halves), compared.has_text, 1500)
    ranked = np.take_along_axis(b.reshape(halves, -1), np.argsort(-log_odds.reshape(halves, -1)), 1).tolist()
    found = [(a ^ 1, [one for one in own if one != a]) for a, own in enumerate(ranked)]
    alike = [
        (a ^ 1, [one.piece for one in find_parallels(corpus, [a], language, 100)]) for a in range(halves)
    ]
    return {"queries": halves, "partners": recalls(found), "like": recalls(alike)}


def timed(work) -> float:
    start = time.process_time()
    work()
    return round(time.process_time() - start, 3)


def scale(data: Path, folder: Path, count: int) -> dict:
    """Take CPU seconds among real transcriptions, repeated with one sign in ten changed at random."""
    rows, chance = read_table(data / "inscriptions" / "typed.csv").rows, random.Random(0)
    signs = [sign for row in rows for sign in row["transcription"] if "\u3400" <= sign <= "\u9fff"]
    with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["片號", "分期", "釋文"])
        for number in range(count):
            row, book = rows[number % len(rows)], ("合集", "屯南", "乙編", "英藏")[number % 4]
            text = list(row["transcription"])
            for place in chance.sample(range(len(text)), len(text) // 10):
                text[place] = chance.choice(signs) if text[place].isalpha() else text[place]
            writer.writerow([f"{book}{number // 4 + 1}", row["分期"], "".join(text)])
    subprocess.run(
        [sys.executable, "-m", "estampage", "add", folder / "many", folder / "texts.csv"], check=True
    )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {"add": round(used.ru_utime + used.ru_stime, 1), "add, MB": used.ru_maxrss // 1024}
    with estampage.Collection(folder / "many") as bones:
        figures["first search, which indexes"] = timed(lambda: estampage.find_phrase(bones, "王"))
        figures["first filter, which indexes"] = timed(lambda: estampage.find_phrase(bones, "王", period="2"))
        figures["first partners, which index"] = timed(lambda: estampage.find_text_partners(bones, "合集1"))
    with estampage.Collection(folder / "many") as bones:
        names = (f"合集{number}" for number in range(1, 20))
        works = {
            query: lambda query=query: estampage.find_phrase(bones, query)[:50] for query in ("王", *QUERIES)
        }
        works |= {
            f"貞 {one}": lambda one=one: estampage.find_phrase(bones, "貞", **one)[:50] for one in FILTERS
        }
        works["like"] = lambda: estampage.find_parallels(bones, next(names))
        works["partners"] = lambda: list(estampage.find_text_partners(bones, next(names)))
        works["hunt"] = lambda: estampage.hunt(bones, "合集2", "partners", top=60)
        works["restore"] = lambda: estampage.restore_text(bones, next(names))
        for name, work in works.items():
            figures[name] = f"first {timed(work)}, then at most {max(timed(work) for _ in range(3))}"
        estampage.set_transcription(bones, "合集1", "王占曰吉")
        figures["first search after an edit"] = timed(works["王"])
    return figures | {"MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def main() -> None:
    measures = {one.__name__: one for one in (restore, restore_training, partners, parted, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="+", choices=list(measures))
    parser.add_argument("--fragments", type=int, default=160_000, help="for scale")
    options = parser.parse_args()
    for name in options.measures:
        with tempfile.TemporaryDirectory() as folder:
            figures = measures[name](options.data, Path(folder), options.fragments)
        print(json.dumps({name: figures}, indent=1, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
