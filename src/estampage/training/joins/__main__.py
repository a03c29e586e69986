"""Train all the join models: `python -m estampage.training.joins DATA OUT`."""

from estampage.training.joins.recipe import CONFIGS, EVERYTHING
from estampage.training.stages import recipe_command

if __name__ == "__main__":
    recipe_command(EVERYTHING, CONFIGS)()
