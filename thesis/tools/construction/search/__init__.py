"""The search for the set of queries that best explains some residuals. Start at `tree.find_set`."""
