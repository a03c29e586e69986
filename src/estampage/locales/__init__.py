"""The Chinese catalogue, and the tool that keeps it: `python -m estampage.locales`."""
