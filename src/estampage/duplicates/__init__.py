"""Match the same bone in two scans: describe each, retrieve through an index, verify."""
