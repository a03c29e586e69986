"""The kinds of evidence for a join, one to a module. `seams.evidence.KINDS` lists them."""
