"""From a file of each format to rows of cells, or to typed columns where the format stores types."""
