"""What leaves a collection: plates, tables, annotations and decisions."""
