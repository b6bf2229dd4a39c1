"""What the cells spell: numbers, measurements, times, truth values and categories.

`columns` decides what each column is. `recorded` reads one as an earlier file's record says.
"""
