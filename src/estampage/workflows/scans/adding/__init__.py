"""The steps of `estampage.workflows.scans.add`."""
