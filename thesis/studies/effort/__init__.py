"""Slide 61: what more iterations buy."""
