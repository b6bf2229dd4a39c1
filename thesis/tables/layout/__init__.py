"""Where the table is among a file's cells: its header, its footers, and which way round it lies.

grid            the cells as text, in the form that every later step takes
head, header    what each of the first rows looks like, and which of them holds the names
body            the rows under the header, all brought to one width
footers, sums   the notes and totals among those rows
transpose       a table that has a column for each sample
"""
