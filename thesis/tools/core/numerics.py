"""Floors for divisors that may be zero."""

TINY = 1e-300  # for a divisor in the user's units, which may be of any size
NEGLIGIBLE = 1e-9  # for a weight or a sum of squares on a known scale, where one row counts for about 1 or more
