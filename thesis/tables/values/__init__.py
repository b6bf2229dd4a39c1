"""What the cells spell: numbers, measurements, times, truth values and categories."""
