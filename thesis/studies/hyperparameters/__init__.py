"""Slide 62: the grid of settings."""
