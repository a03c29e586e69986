"""Train all the join models: `python -m estampage.training.joins DATA OUT`. It resumes if stopped."""

from pathlib import Path

import typer

from estampage.joins.search import JoinModels
from estampage.training.joins import recipe
from estampage.training.joins.datasets import read_bones
from estampage.training.joins.encoder import EdgeEncoder, train_encoder
from estampage.training.joins.isn import SeamNetwork, train_seam_network


def main(data: Path, out: Path, encoder_steps: int = 3300, seam_steps: int = 1300) -> None:
    models = JoinModels.within(out)
    out.mkdir(parents=True, exist_ok=True)
    bones, aside = read_bones(data).split()

    print("Training the edge encoder")
    encoder = EdgeEncoder()
    train_encoder(encoder, recipe.encoder_sets(bones), encoder_steps, checkpoint=out / "encoder.checkpoint")
    encoder.export(models.encoder)

    print("Training the seam network")
    network, examples = SeamNetwork(), recipe.seam_examples(bones, models.encoder)
    train_seam_network(
        network, examples.patches, examples.right, seam_steps, checkpoint=out / "seam.checkpoint"
    )
    network.export(models.seam)

    print("Fitting the ranking")
    trials = recipe.ranking_trials(aside, bones.rubbings[:450], models.encoder)
    recipe.fit_ranking(trials, [recipe.judged_proposals(trial, models.seam) for trial in trials], models)


if __name__ == "__main__":
    typer.run(main)
