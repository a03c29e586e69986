from estampage.collection.verdicts import JoinRecord, Status, Verdict, read_verdicts  # noqa: F401
