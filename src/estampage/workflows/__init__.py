"""One file for each job: read the collection, call the methods, store the result."""
