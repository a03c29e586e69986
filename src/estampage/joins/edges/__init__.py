"""The first stage: describe edges, and retrieve those that may mate."""
