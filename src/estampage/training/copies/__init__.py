"""Train the tracer on plates with their published hand copies, and on real rubbings of fragments."""
