"""Arms, assignment and the statistics of an experiment."""
