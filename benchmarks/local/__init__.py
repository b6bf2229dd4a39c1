"""Slide 52: features that are selected for each region of the rows."""

from .units import REAL, REGIONS, SYN, THYROID

STUDIES = [SYN, REGIONS, REAL, THYROID]
