"""The steps of `estampage.workflows.add`."""
