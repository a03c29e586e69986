"""Refit only the ranker, as for new evidence: `python -m estampage.training.joins.refit DATA OUT`."""

from estampage.training.joins.recipe import CONFIGS, RANKER_ONLY
from estampage.training.stages import recipe_command

if __name__ == "__main__":
    recipe_command(RANKER_ONLY, CONFIGS)()
