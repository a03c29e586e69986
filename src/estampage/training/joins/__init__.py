"""Training the edge encoder, the seam network and the ranker."""
