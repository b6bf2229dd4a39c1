"""What each spelling is: a number as some locale writes it, a mark for a missing value, or a word."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thesis.tables.layout.grid import as_mask, is_one_of, matches
from thesis.tables.names import NATIVE

NO_TEXT = frozenset({"NA", "N/A", "n/a", "n.a.", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N", "?"})
_USUAL = frozenset({"", *(word.lower() for word in NO_TEXT)})  # among numbers, these need no notice
NO_NUMBER = _USUAL | {"-", "--", "–", "—", ".", "..", "none", "nd", "n.d.", "missing", "(null)", "#nv"}
NO_NUMBER |= {"#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
TRUE, FALSE = ("true", "yes", "wahr", "vrai", "verdadero"), ("false", "no", "falsch", "faux", "falso")
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SPACES = r" \x{a0}\x{202f}\x{2009}"
_SIGN = r"R\$|US\$|[$€£¥₹%]|USD|EUR|GBP|CHF"
_AFFIXES = [  # what people put around a number, in the order in which it is taken off
    (r"""^="(.*)"$|^'([^']*)'?$""", r"\1\2"),
    ("[−–]", "-"),
    (rf"[{SPACES}]*({_SIGN})[{SPACES}]*", ""),
    (r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2"),
    (rf"(\d)[{SPACES}'’](\d\d\d)\b", r"\1\2"),
    (rf"(\d)[{SPACES}'’](\d\d\d)\b", r"\1\2"),  # again, since matches cannot overlap
]


class Kind:
    """Bits for what is known of a spelling. Their union over a column tells how much care the column needs."""

    NUMBER = np.uint16(1 << 0)
    POINT = np.uint16(1 << 1)  # a number only if the decimal mark is a point
    COMMA = np.uint16(1 << 2)  # ... only if it is a comma
    AMBIGUOUS_SEPARATOR = np.uint16(1 << 3)  # a different number under each, as 1,234 and 1.234 are
    HAS_COMMA = np.uint16(1 << 4)
    HUNDREDS = np.uint16(1 << 5)  # three bare digits
    CODE = np.uint16(1 << 6)  # leading zeros, or more digits than a float holds
    PADDED = np.uint16(1 << 7)  # 250.10, in a file that also has 250.1
    SIGNED = np.uint16(1 << 8)  # with a currency or a percent sign
    DECLARED = np.uint16(1 << 9)  # missing, by the user's word
    MARK = np.uint16(1 << 10)  # missing among numbers, though it might mean something
    NA = np.uint16(1 << 11)  # these two letters
    TRUTH = np.uint16(1 << 12)
    WORD = np.uint16(1 << 13)  # none of the above, and not missing
    DIGITS = np.uint16(1 << 14)  # a word with a digit, which may yet be a date or a measurement
    DRESSED = np.uint16(1 << 15)  # a number that Python would not read, such as 1,5 or $5


class Numerals(NamedTuple):
    """An entry for each spelling."""

    point: np.ndarray  # its value with a decimal point, or NaN
    comma: np.ndarray  # ... and with a decimal comma
    kind: np.ndarray  # uint16, of `Kind`


def _parse(spellings: pa.Array) -> np.ndarray:
    valid = pc.if_else(pc.match_substring_regex(spellings, _PLAIN), spellings, None)
    values = pc.cast(valid, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    values[np.isinf(values)] = np.nan
    return values


def _both_readings(spellings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each spelling's value with a decimal point, and with a decimal comma; NaN where it has none."""
    if matches(spellings, r"[^-\d.,]|-$").any():
        for pattern, replacement in _AFFIXES:
            spellings = pc.replace_substring_regex(spellings, pattern, replacement)
    readings = []
    for mark, group in (".,", ",."):
        grouped = rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d\d\d?)*[{group}]\d\d\d([{mark}]\d*)?$"
        bare = pc.replace_substring(spellings, group, "")
        bare = pc.if_else(pc.match_substring_regex(spellings, grouped), bare, spellings)
        readings.append(_parse(pc.replace_substring(pc.replace_substring(bare, group, "x"), mark, ".")))
    return readings[0], readings[1]


def signs(spellings: pa.Array) -> np.ndarray:
    """The currency or percent sign of each spelling, or an empty string."""
    found = pc.struct_field(pc.extract_regex(spellings, f"(?P<sign>{_SIGN})"), [0])
    return found.fill_null("").to_numpy(zero_copy_only=False)


def _declared(spellings: pa.Array, point: np.ndarray, missing: tuple[str, ...]) -> np.ndarray:
    """The spellings in `missing`, and other spellings of its numbers: -999.0 for -999."""
    words = pa.array([word.strip() for word in missing], spellings.type)
    return is_one_of(spellings, words.to_pylist()) | np.isin(point, _parse(words))


def classify(spellings: pa.Array, missing: tuple[str, ...]) -> Numerals:
    """Most spellings of most files are plain numbers, so each costly test looks only at those that may need it."""
    native = as_mask(pc.starts_with(spellings, NATIVE))
    spellings = pc.utf8_ltrim(spellings, NATIVE) if native.any() else spellings
    point, kind = _parse(spellings), np.zeros(len(spellings), np.uint16)

    def mark(flag: np.uint16, where: np.ndarray) -> None:
        kind[where] |= flag

    plain, length = ~np.isnan(point) & ~native, pc.binary_length(spellings).to_numpy()
    dotted = plain & as_mask(pc.match_substring(spellings, "."))
    comma = np.where(dotted, np.nan, point)
    short = np.flatnonzero(dotted & (length <= len("-123.456")))
    ambiguous = short[matches(spellings.take(short), r"^[-+]?[1-9]\d{0,2}\.\d\d\d$")]
    comma[ambiguous] = np.rint(point[ambiguous] * 1000)
    zero_ended = np.flatnonzero(dotted & as_mask(pc.ends_with(spellings, "0")))
    if len(zero_ended):
        trimmed = pc.utf8_rtrim(spellings.take(zero_ended), "0")
        twins = spellings.filter(pc.is_in(spellings, trimmed))
        mark(Kind.PADDED, zero_ended[as_mask(pc.is_in(trimmed, twins))])
    digits = plain & as_mask(pc.ascii_is_decimal(spellings))
    mark(Kind.HUNDREDS, digits & (length == 3))
    mark(Kind.CODE, digits & ((length > 1) & as_mask(pc.starts_with(spellings, "0")) | (point > 2.0**53)))

    odd = np.flatnonzero(np.isnan(point))
    lower = pc.utf8_lower(spellings.take(odd))
    absent, truth = is_one_of(lower, NO_NUMBER), is_one_of(lower, TRUE + FALSE)
    mark(Kind.MARK, odd[absent & ~is_one_of(lower, _USUAL)])
    mark(Kind.NA, odd[is_one_of(spellings.take(odd), ["NA"])])
    mark(Kind.TRUTH, odd[truth])
    mark(Kind.WORD, odd[~absent & ~truth])
    dressed = odd[matches(lower, r"\d")]
    point[dressed], comma[dressed] = _both_readings(spellings.take(dressed))
    read = dressed[~np.isnan(point[dressed]) | ~np.isnan(comma[dressed])]
    mark(Kind.DIGITS, dressed)
    kind[read] = Kind.DRESSED
    mark(Kind.SIGNED, read[matches(spellings.take(read), _SIGN)])
    mark(Kind.HAS_COMMA, read[matches(spellings.take(read), ",")])
    mark(Kind.CODE, read[matches(spellings.take(read), r"""^(="|')0\d+"?$""")])

    has_point, has_comma = ~np.isnan(point), ~np.isnan(comma)
    mark(Kind.NUMBER, has_point | has_comma)
    mark(Kind.POINT, has_point & ~has_comma)
    mark(Kind.COMMA, has_comma & ~has_point)
    mark(Kind.AMBIGUOUS_SEPARATOR, has_point & has_comma & (point != comma))
    if missing:
        declared = _declared(spellings, np.where(has_point, point, comma), missing)
        point[declared], comma[declared], kind[declared] = np.nan, np.nan, Kind.DECLARED
    return Numerals(point, comma, kind)
