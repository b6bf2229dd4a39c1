"""The thesis's experiments. Each folder holds the units of work, the plots and the claims of a few slides."""
