"""Train all the join models: `python -m estampage.training.joins DATA OUT`. It resumes if stopped."""

from pathlib import Path

import typer

from estampage.joins.search import JoinModels
from estampage.training.joins import recipe
from estampage.training.joins.datasets import Bones, read_bones
from estampage.training.joins.encoder import EdgeEncoder, train_encoder
from estampage.training.joins.isn import SeamNetwork
from estampage.training.joins.judging import train_judge
from estampage.training.joins.strip_network import StripNetwork


def main(
    data: Path, out: Path, encoder_steps: int = 7000, seam_steps: int = 3000, strip_steps: int = 10_000
) -> None:
    models = JoinModels.within(out)
    out.mkdir(parents=True, exist_ok=True)
    bones, aside = read_bones(data).split()
    train_networks(bones, models, encoder_steps, seam_steps, strip_steps)

    print("Fitting the ranking")
    trials = recipe.ranking_trials(aside, bones.rubbings[:450], models.encoder)
    recipe.fit_ranking(trials, [recipe.judged_proposals(trial, models) for trial in trials], models)


def train_networks(
    bones: Bones, models: JoinModels, encoder_steps: int, seam_steps: int, strip_steps: int
) -> None:
    print("Training the edge encoder")
    encoder, versions = EdgeEncoder(), recipe.remade_versions(bones)
    checkpoint = models.encoder.with_suffix(".checkpoint")
    train_encoder(encoder, recipe.encoder_sets(versions), encoder_steps, checkpoint=checkpoint)
    encoder.export(models.encoder)

    print("Training the seam and strip networks")
    examples = recipe.judge_examples(versions, models.encoder)
    known = recipe.known_log_odds(examples)
    for network, picture, steps, target in (
        (SeamNetwork(), "patch", seam_steps, models.seam),
        (StripNetwork(), "strip", strip_steps, models.strip),
    ):
        checkpoint = target.with_suffix(".checkpoint")
        train_judge(
            network, examples.views[picture], examples.right, steps, known=known, checkpoint=checkpoint
        )
        network.export(target)


if __name__ == "__main__":
    typer.run(main)
