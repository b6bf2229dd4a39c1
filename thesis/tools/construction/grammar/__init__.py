"""The queries that can be asked of some tables. Start at `queries`."""
