"""Simulated rubbings: whole bones, breaks, second rubbings, and scans of the pieces with their true poses."""

from estampage.imaging.simulate.bone import Slab, simulate_bone
from estampage.imaging.simulate.breaks import shatter
from estampage.imaging.simulate.inking import ink_again, rub_again, rub_apart, wear_apart
from estampage.imaging.simulate.printing import Print, print_pieces

__all__ = [
    "Print",
    "Slab",
    "ink_again",
    "print_pieces",
    "rub_again",
    "rub_apart",
    "shatter",
    "simulate_bone",
    "wear_apart",
]
