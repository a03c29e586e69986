"""The stages that make the join models, and their order."""

from estampage.training.joins.processes import call_in_process
from estampage.training.joins.searching import Config
from estampage.training.stages import Run, Stage

_TRIAL = Config(40, 40, 20, 40, 10, 60, batch_size=48, cuts=1, every=20)
CONFIGS = {
    "shipped": Config(),
    "anew": Config(12_000, 11_000, strip_steps=6000, anew=True, remakes=4),
    "loops": Config(fit_loops=True),
    "trial": _TRIAL,
}
ISN_CONFIGS = {
    "slim": Config(),
    "resnet-50": Config(isn_steps=20_000, isn_patch_px=121),
    "resnet-50-trial": Config(isn_steps=2, isn_patch_px=121, every=20),
}


def _stages(module: str, *names: str) -> list[Stage[Config]]:
    """Each runs in a process of its own, since torch and FAISS abort each other on macOS."""

    def named(name: str) -> Stage[Config]:
        def stage(run: Run[Config]) -> None:
            call_in_process(module, name, run)

        stage.__name__ = name
        return stage

    return [named(name) for name in names]


_START = _stages("searching", "shipped_models", "bones", "rubbed_twice", "rejoined")
_RANKER = [
    *_stages("searching", "remake_aside", "trials"),
    *_stages("learning", "ranker"),
    *_stages("context", "decoy_references", "loop_weights"),
]
_ISN = [*_stages("searching", "patches"), *_stages("learning", "isn")]

EVERYTHING = [
    *_START,
    *_stages("searching", "remake_training"),
    *_stages("learning", "encoder", "strokes", "blend", "eight_bits", "rim"),
    *_stages("searching", "strips"),
    *_stages("learning", "strip_network"),
    *_RANKER,
    *_ISN,
]
RANKER_ONLY = [*_START, *_RANKER]
ISN_ONLY = [*_START, *_ISN]
