"""Slides 45 to 47: test error against the number of top-ranked features."""
