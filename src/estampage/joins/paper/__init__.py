"""The published method, kept apart for comparison: EEM proposes seams and ISN judges them."""
