"""From a file's bytes to lines of text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardetng_py
import webencodings

from thesis.tables import errors
from thesis.tables.errors import TableError
from thesis.tables.formats.signatures import FORMATS
from thesis.tables.request import ReadRequest

_DETECTOR_BLOCK = 1 << 16  # bytes that the detector is given at once
# The detector takes a web domain for the region of a text. Without a Western one, it reads a file whose only special
# character is £ or µ as Polish or Chinese, and its numbers would become words.
_REGION = b"uk"
# It is shown the text up to the hundredth byte that is not ASCII, which is enough to tell one script from another.
# More would be slow, and a sign that is repeated in every row would come to outweigh the region.
_SAMPLE = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){1,100}[\0-\x7f]*+")
_COUNTING_BLOCK = 1 << 20  # characters in which lines are counted at once
_BYTE_ORDER_MARK = "\ufeff"  # it may start any line, where files have been concatenated
_END_OF_FILE = "\x1a\0"  # DOS ends a file with the first, and some programs pad it with the second


def _guess_encoding(path: Path) -> webencodings.Encoding:
    """What chardetng makes of the first text in the file that is not ASCII."""
    detector = chardetng_py.EncodingDetector()
    with path.open("rb") as file:
        while block := file.read(_DETECTOR_BLOCK) + file.readline(_DETECTOR_BLOCK):
            if not block.isascii() and (sample := _SAMPLE.match(block)):
                ends_file = sample.end() == len(block) and not file.peek()
                detector.feed(sample[0], last=ends_file)
                break
    name = detector.guess(tld=_REGION, allow_utf8=True)
    # The detector uses the web's names, except that it calls Thai `cp874`, as Python does.
    return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))


def find_encoding(path: Path, request: ReadRequest) -> str:
    """Python's name for the file's encoding: the user's, or that of a byte-order mark, or else the detector's."""
    if request.encoding:
        return request.encoding
    with path.open("rb") as file:
        first_line, encoding = webencodings.decode(file.readline(_DETECTOR_BLOCK), _guess_encoding(path))
    if "\0" in first_line.rstrip(_END_OF_FILE):
        raise TableError(
            f"The file's format is unknown. The formats that can be read are {FORMATS}. "
            "If it is text in UTF-32, or in UTF-16 without a byte-order mark, give --encoding."
        )
    name = encoding.codec_info.name
    if name != "utf-8":
        request.notices.append(f"The file is not UTF-8, and was read as {name}. --encoding overrules that.")
    return name


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except (UnicodeError, LookupError) as error:
        raise TableError(f"The file is not text in {encoding} ({error}). Try --encoding.") from error


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The file's lines, one at a time. Every kind of line ending becomes a line feed."""
    with _open_text(path, encoding) as file:
        while line := file.readline(errors.MAX_LINE):
            if len(line) == errors.MAX_LINE:
                raise TableError(f"A line is longer than the limit of {errors.MAX_LINE:,} characters.")
            yield line.lstrip(_BYTE_ORDER_MARK).rstrip(_END_OF_FILE)


def count_lines(path: Path, encoding: str) -> int:
    """The number of line endings, which tells whether a table is too large before it is parsed."""
    count = 0
    with _open_text(path, encoding) as file:
        while block := file.read(_COUNTING_BLOCK):
            count += block.count("\n")
    return count
