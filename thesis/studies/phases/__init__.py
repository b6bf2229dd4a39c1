"""Slides 16 to 20: where kernels between bags fail."""
