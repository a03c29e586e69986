"""Gathering samples of hands, and comparing them."""
