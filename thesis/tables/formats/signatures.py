"""Tell a file's format from its first bytes."""

import re
from pathlib import Path

from thesis.tables.errors import TableError

_HEAD_SIZE = 1 << 16  # bytes, which leave room for the comments before an ARFF header
_BOM = rb"(\xef\xbb\xbf)?"  # UTF-8's byte-order mark, which any text may have

# Each format has a regular expression for the start of its files.
_READABLE = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "feather": rb"ARROW1\0|FEA1\0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\0\x01]",
    "bed": rb"\x6c\x1b[\0\x01]",
    "raw": rb"#?FID[ \t]IID[ \t]PAT[ \t]MAT[ \t]SEX[ \t]PHENOTYPE[ \t]",
    "arff": _BOM + rb"(?:\s|%[^\r\n]*+)*+(?i:@relation)\s",
    "geo": _BOM + rb'"?!Series_title"?\t',
    "json": _BOM + rb'\s*(\[\s*[\[{\]]|\{\s*["}])',
}
# These are known only so that the refusal can say what the file is.
_UNREADABLE = {
    "a PDF document": rb"%PDF-",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an HDF5 file": rb"\x89HDF",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0\0",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an SQLite database": rb"SQLite format 3",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a 7-Zip or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a VCF file, which `plink --vcf FILE --make-bed` converts": rb"##fileformat=VCF",
    "a PLINK 2 file, which `plink2 --make-bed` converts": rb"\x6c\x1b[\x02-\x21]",
    "HTML or XML": _BOM + rb"\s*<(?i:\?xml|!doctype|html|table)",
}
FORMATS = "delimited text, Excel, OpenDocument, Parquet, Feather, Stata, ARFF, JSON records and PLINK's .bed and .raw"


def identify(path: Path) -> str:
    """The name of a readable format. A file that has no known signature is taken for "text"."""
    with path.open("rb") as file:
        head = file.read(_HEAD_SIZE)
    for name, signature in _READABLE.items():
        if re.match(signature, head):
            return name
    for description, signature in _UNREADABLE.items():
        if re.match(signature, head):
            raise TableError(f"The file is {description}. The formats that can be read are {FORMATS}.")
    return "text"
