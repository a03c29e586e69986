"""The recipe of the model that tells script group and period."""
