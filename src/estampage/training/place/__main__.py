"""`python -m estampage.training.place DATA OUT` writes `shell_place.onnx`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.exchange.tables import read_table
from estampage.properties.shell_place import NETWORK
from estampage.training.eight_bits import quantise
from estampage.training.loop import Schedule, seeded
from estampage.training.place.cutting import Cut, break_up, shown_again, uncut
from estampage.training.place.network import PlaceNetwork, train_place_network
from estampage.training.place.shells import Whole, read_labelled_rubbings, read_plates
from estampage.training.stages import Run, recipe_command

RUBBINGS_ASIDE = 4
"""One labelled rubbing in so many is kept for measuring."""
IN_FLOATS = "shell_place_floats.onnx"


@dataclass(frozen=True)
class Config:
    steps: int = 6000
    breakings: int = 40
    """How often each plate is broken."""


def twice_rubbed(data: Path) -> set[str]:
    """Name the plates on which the evidence of joins is weighed, and which this network must not see."""
    rows = read_table(data / "plastrons/train/rubbed-twice.csv")
    return {Path(row[printing]).stem for row in rows for printing in ("earlier", "later")}


def pieces_of(
    wholes: Sequence[Whole], times: int, areas_mm2: tuple[float, float], seed: int = 0
) -> list[Cut]:
    """Break each rubbing so many times, into pieces of a usual area drawn from a range."""
    rng = np.random.default_rng(seed)
    return [
        cut
        for whole in wholes
        for usual_mm2 in np.exp(rng.uniform(np.log(areas_mm2[0]), np.log(areas_mm2[1]), times))
        for cut in break_up(whole, usual_mm2, rng)
    ]


def network(run: Run[Config]) -> None:
    aside, times = twice_rubbed(run.data), run.config.breakings
    plates = read_plates(run.data / "plastrons/train", lambda name: name not in aside)
    labelled = read_labelled_rubbings(run.data / "rubbings")
    rubbings = [one for number, one in enumerate(labelled) if number % RUBBINGS_ASIDE]
    sources = [
        (pieces_of(plates, times // 4, (400, 1000)), 12),
        (pieces_of(plates, times, (1000, 6000), 1), 34),
        ([*pieces_of(plates, times // 8, (6000, 20000), 2), *map(uncut, plates)], 2),
    ]
    # As many shells as bones from the same books, so that the printing tells nothing.
    for is_plastron in (True, False):
        alike = [one for one in rubbings if one.is_plastron == is_plastron]
        sources += [(list(map(uncut, alike)), 3), (pieces_of(alike, times // 4, (250, 1500)), 5)]
    with seeded():
        place_network = PlaceNetwork()
    schedule = Schedule(run.config.steps, 0.004)
    train_place_network(place_network, sources, schedule, checkpoint=run.checkpoint, progress=run.progress)
    place_network.export(run.out / IN_FLOATS)


def eight_bits(run: Run[Config]) -> None:
    """Make the network compute in 8 bits, over the ranges that training rubbings and their pieces reach."""
    labelled, rng = read_labelled_rubbings(run.data / "rubbings"), np.random.default_rng(0)
    rubbings = [one for number, one in enumerate(labelled) if number % RUBBINGS_ASIDE]
    cuts = [*map(uncut, rubbings), *pieces_of(rubbings, 1, (250, 1500))]
    windows = np.array([shown_again(cut, rng)[0] for cut in cuts], np.float32)
    quantise(run.out / IN_FLOATS, windows[:, None], copy_to=run.out / NETWORK.name)


if __name__ == "__main__":
    recipe_command([network, eight_bits], {"full": Config(), "smoke": Config(3, 8)})()
