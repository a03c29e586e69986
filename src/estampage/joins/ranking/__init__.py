"""The last stage: turn the candidates of a whole collection into probabilities."""
