"""Simulated rubbings: whole bones, breaks, and scans of the pieces with their true poses."""

from estampage.imaging.simulate.bone import Slab, simulate_bone
from estampage.imaging.simulate.breaks import crack_along_lines, shatter
from estampage.imaging.simulate.inking import rub_apart
from estampage.imaging.simulate.printing import Print, print_pieces

__all__ = ["Print", "Slab", "crack_along_lines", "print_pieces", "rub_apart", "shatter", "simulate_bone"]
