"""Slides 48 and 49: the NIPS 2003 challenge, and the cost of a search."""
