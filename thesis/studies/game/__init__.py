"""Slides 28 to 41: small, live experiments that explain the search."""
