"""The second stage: pose two pieces, and weigh the evidence along their seam."""
