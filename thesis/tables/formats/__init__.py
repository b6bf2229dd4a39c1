"""From a file of each format to rows of cells, or to typed columns where the format stores types.

archives, signatures        unpack a file, and tell its format from its first bytes
decoding, dialect, text     delimited text: its encoding, its separator and its rows
workbook, sheet_process     Excel and OpenDocument, whose parser runs in a separate process
frames                      Parquet, Feather and Stata
arff, geo, plink, records   ARFF, GEO's series matrices, PLINK's genotypes and JSON
"""
