"""The selector for users' data: encoding, the guided search, validation, plots and the report."""
