"""The machine's estimates of properties: the clues that they rest on, and their store."""
