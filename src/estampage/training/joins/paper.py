"""Train only ISN, at any size: `python -m estampage.training.joins.paper DATA OUT --config resnet-50`."""

from estampage.training.joins.recipe import ISN_CONFIGS, ISN_ONLY
from estampage.training.stages import recipe_command

if __name__ == "__main__":
    recipe_command(ISN_ONLY, ISN_CONFIGS)()
