"""One package for each chapter: its units of work, its plots and its claims."""
