"""Make the models of texts: `python -m estampage.training.texts DATA OUT`."""

import json
from dataclasses import dataclass

import numpy as np
import torch

from estampage.texts.joining import JOIN_MODEL
from estampage.texts.language import LANGUAGE_MODEL, Language
from estampage.texts.links import FEATURES
from estampage.texts.order import ORDER_MODEL
from estampage.texts.partners import PARTNER_MODEL
from estampage.training.loop import Schedule
from estampage.training.onnx_files import export_network
from estampage.training.stages import Run, recipe_command
from estampage.training.texts.joins import make_examples, train_joins, usual_sizes
from estampage.training.texts.material import HELD_OUT, Bone, fold_of, languages, read_bones, read_sentences
from estampage.training.texts.order import train_order
from estampage.training.texts.partners import fit_partners


@dataclass(frozen=True)
class Config:
    order: Schedule
    joins: Schedule
    cuts: int
    """How often each bone is cut in two."""


SHIPPED = Config(Schedule(2200, 0.004, weight_decay=0), Schedule(1500, 0.01), cuts=6)
CONFIGS = {
    "shipped": SHIPPED,
    "trial": Config(Schedule(20, 0.004), Schedule(20, 0.01), cuts=2),
}


def _material(run: Run[Config]) -> tuple[list[Bone], list[Language]]:
    bones = read_bones(run.data / "inscriptions" / "train.csv")
    folds = languages(read_sentences(run.data / "inscriptions" / "sentences.csv"))
    return [bone for bone in bones if fold_of(bone.name) != HELD_OUT], folds


def language(run: Run[Config]) -> None:
    """Count the signs of the sentences, and the pairs of them."""
    sentences = read_sentences(run.data / "inscriptions" / "sentences.csv")
    Language.count(sentences.values()).save(run.out / LANGUAGE_MODEL.name)


def order(run: Run[Config]) -> None:
    """Train the network that says which sign follows which."""
    network = train_order(*_material(run), run.config.order, run.checkpoint, run.progress)
    example = torch.zeros(2, 7, 7, FEATURES)
    export_network(network, run.out / ORDER_MODEL.name, example, free_axes=(0, 1, 2), half=True)


def partners(run: Run[Config]) -> None:
    """Fit the weights by which two texts speak for one bone."""
    layouts = {bone.name: bone for bone in read_bones(run.data / "inscriptions" / "train.csv")}
    weights = fit_partners(read_sentences(run.data / "inscriptions" / "sentences.csv"), layouts)
    (run.out / PARTNER_MODEL.name).write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


def joins(run: Run[Config]) -> None:
    """Train the weights of text as evidence of a join."""
    bones, folds = _material(run)
    sizes = usual_sizes(bones, folds[0])
    fitted = run.out / PARTNER_MODEL.name
    partner_weights = json.loads((fitted if fitted.exists() else PARTNER_MODEL).read_bytes())
    examples = make_examples(bones, folds, sizes, partner_weights, run.config.cuts)
    weights = train_joins(examples, sizes, run.config.joins, run.progress)
    np.savez_compressed(run.out / JOIN_MODEL.name, allow_pickle=False, **weights)


if __name__ == "__main__":
    recipe_command([language, order, partners, joins], CONFIGS)()
