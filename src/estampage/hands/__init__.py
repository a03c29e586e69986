"""Comparing hands: two ways to describe a sign, and the statistics that judge them."""
