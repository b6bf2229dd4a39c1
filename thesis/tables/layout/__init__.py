"""Where the table is among a file's cells: its header, its footers, and which way round it lies."""
