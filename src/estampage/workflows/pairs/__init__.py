"""What joins and duplicates share: results, verdicts and the queue."""
