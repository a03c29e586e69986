"""Make the model of script groups and periods: `python -m estampage.training.periods DATA OUT`."""

from dataclasses import dataclass

import numpy as np

from estampage.models import fingerprint
from estampage.properties.dating import FORMS_MODEL, TEXTS_MODEL
from estampage.signs.encoder import MODEL as ENCODER
from estampage.training.periods.cuts import fit_cut, read_rubbed_signs, training_rubbings
from estampage.training.periods.forms import fit_forms, form_examples
from estampage.training.periods.material import read_aliases, read_texts
from estampage.training.periods.sizes import fit_sizes, read_boxed_signs
from estampage.training.periods.wording import wording_tables
from estampage.training.stages import Run, recipe_command


@dataclass(frozen=True)
class Config:
    misreadings: int
    """How often each text is misread."""
    redrawings: int
    """How often each hand copy is redrawn."""
    every: int
    """1 to take every rubbing."""


CONFIGS = {
    "shipped": Config(misreadings=4, redrawings=10, every=1),
    "trial": Config(misreadings=1, redrawings=1, every=20),
}


def texts(run: Run[Config]) -> None:
    """Weigh the wording, as typed and as read, and measure how large each group writes."""
    folder = run.data / "inscriptions"
    aliases = read_aliases(folder)
    real = read_texts(folder, aliases)
    size = fit_sizes(read_boxed_signs(folder / "train.csv"), real)
    arrays = {
        "aliases": np.array(list(aliases.items())),
        "size_signs": np.array(list(size.tallness)),
        "size_tallness": np.array(list(size.tallness.values()), np.float32),
        "size_means": size.means,
        "size_spreads": size.spreads,
    }
    for name, table in wording_tables(folder, real, aliases, run.config.misreadings).items():
        model = table.fit_calibrated()
        print(f"{name}: sharpened by {table.sharpening:.3f}", flush=True)
        weights = (np.round(model.weights * 128) / 128).astype(np.float16)
        arrays |= {
            f"{name}_runs": np.array(model.runs),
            f"{name}_weights": weights,
            f"{name}_base": model.base,
        }
    np.savez_compressed(run.out / TEXTS_MODEL.name, allow_pickle=False, **arrays)


def forms(run: Run[Config]) -> None:
    """Learn the forms of common signs, and the cut of 師. They fit only the shipped sign encoder."""
    model = fit_forms(form_examples(run.data / "signs", run.config.redrawings, np.random.default_rng(0)))
    cut = fit_cut(read_rubbed_signs(run.data / "rubbings", training_rubbings()[:: run.config.every]))
    arrays = {**vars(model), "cut": cut.weights, "encoder": fingerprint(ENCODER)}
    np.savez_compressed(run.out / FORMS_MODEL.name, allow_pickle=False, **arrays)


if __name__ == "__main__":
    recipe_command([texts, forms], CONFIGS)()
