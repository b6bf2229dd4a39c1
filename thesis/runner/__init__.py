"""Runs any study: its store of rows, its workers, its scale, and the notebooks that draw it."""
