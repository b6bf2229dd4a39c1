"""What each spelling is: a number as some locale writes it, a mark for a missing value, or a word."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thesis.tables.layout.grid import as_mask, is_one_of, matches
from thesis.tables.names import NATIVE

# What means missing among text, where case matters, and what does so among numbers, in lower case.
NO_TEXT = frozenset({"NA", "N/A", "n/a", "n.a.", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N", "?"})
_USUAL_GAPS = frozenset({"", *(word.lower() for word in NO_TEXT)})  # among numbers, these need no notice
_MARKS = {"-", "--", "–", "—", ".", "..", "none", "nd", "n.d.", "missing", "(null)"}
_SPREADSHEET_ERRORS = {"#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
NO_NUMBER = _USUAL_GAPS | _MARKS | _SPREADSHEET_ERRORS

TRUE = ("true", "yes", "wahr", "vrai", "verdadero")
FALSE = ("false", "no", "falsch", "faux", "falso")

SPACES = r" \x{a0}\x{202f}\x{2009}"
ORNATE = r"[^-\d.,]|-$"  # matches a number that has more than digits, separators and a leading minus
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SIGN = r"R\$|US\$|[$€£¥₹%]|USD|EUR|GBP|CHF"
_SPACED_THOUSANDS = rf"(\d)[{SPACES}'’](\d\d\d)\b"
_AFFIXES = [  # what people put around a number, and its replacement, in the order in which it is taken off
    (r"""^="(.*)"$|^'([^']*)'?$""", r"\1\2"),  # the quotes that make a spreadsheet keep leading zeros
    ("[−–]", "-"),
    (rf"[{SPACES}]*({_SIGN})[{SPACES}]*", ""),
    (r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2"),  # a negative amount, as accountants write it
    (_SPACED_THOUSANDS, r"\1\2"),
    (_SPACED_THOUSANDS, r"\1\2"),  # again, since matches cannot overlap
]
_LARGEST_EXACT = 2.0**53  # above this, a float cannot hold every whole number


class Kind:
    """Bits for what is known of a spelling. Their union over a column tells how much care the column needs."""

    NUMBER = np.uint16(1 << 0)
    POINT = np.uint16(1 << 1)  # a number only if the decimal mark is a point
    COMMA = np.uint16(1 << 2)  # a number only if the decimal mark is a comma
    AMBIGUOUS_SEPARATOR = np.uint16(1 << 3)  # a different number under each, as 1,234 and 1.234 are
    HAS_COMMA = np.uint16(1 << 4)
    HUNDREDS = np.uint16(1 << 5)  # three bare digits
    CODE = np.uint16(1 << 6)  # leading zeros, or more digits than a float holds
    PADDED = np.uint16(1 << 7)  # 250.10, in a file that also has 250.1
    SIGNED = np.uint16(1 << 8)  # with a currency or a percent sign
    DECLARED = np.uint16(1 << 9)  # missing, because the user says so
    MARK = np.uint16(1 << 10)  # missing among numbers, though it might mean something
    NA = np.uint16(1 << 11)  # these two letters
    TRUTH = np.uint16(1 << 12)
    WORD = np.uint16(1 << 13)  # none of the above, and not missing
    DIGITS = np.uint16(1 << 14)  # a word with a digit, which may yet be a date or a measurement
    DRESSED = np.uint16(1 << 15)  # a number that Python would not read, such as 1,5 or $5

    TEXT = WORD | TRUTH
    VALUE = TEXT | NUMBER  # anything that is not missing


class Numerals(NamedTuple):
    """An entry for each spelling."""

    point: np.ndarray  # its value with a decimal point, or NaN
    comma: np.ndarray  # its value with a decimal comma, or NaN
    kind: np.ndarray  # uint16, of `Kind`

    def take(self, positions: np.ndarray) -> "Numerals":
        return Numerals(self.point[positions], self.comma[positions], self.kind[positions])

    def values(self, decimal_comma: bool) -> np.ndarray:
        return self.comma if decimal_comma else self.point

    def any_value(self) -> np.ndarray:
        """The value under whichever decimal mark gives one, for as long as the mark is not settled."""
        return np.fmax(self.point, self.comma)


def _parse_plain(spellings: pa.Array) -> np.ndarray:
    """The value of each spelling that is a finite number as Python writes one, and NaN for the others."""
    plain = pc.if_else(pc.match_substring_regex(spellings, _PLAIN), spellings, None)
    values = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    values[np.isinf(values)] = np.nan
    return values


def _without_affixes(spellings: pa.Array) -> pa.Array:
    if matches(spellings, ORNATE).any():
        for pattern, replacement in _AFFIXES:
            spellings = pc.replace_substring_regex(spellings, pattern, replacement)
    return spellings


def _parse_in_locale(spellings: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    """The value of each spelling under these two separators, or NaN. Groups may have two digits, as in India."""
    grouped = rf"^[-+]?[1-9]\d{{0,2}}([{thousands}]\d\d\d?)*[{thousands}]\d\d\d([{decimal}]\d*)?$"
    is_grouped = pc.match_substring_regex(spellings, grouped)
    ungrouped = pc.if_else(is_grouped, pc.replace_substring(spellings, thousands, ""), spellings)
    spoiled = pc.replace_substring(ungrouped, thousands, "x")  # a separator anywhere else makes it no number
    return _parse_plain(pc.replace_substring(spoiled, decimal, "."))


def signs(spellings: pa.Array) -> np.ndarray:
    """The currency or percent sign of each spelling, or an empty string."""
    found = pc.struct_field(pc.extract_regex(spellings, f"(?P<sign>{_SIGN})"), [0])
    return found.fill_null("").to_numpy(zero_copy_only=False)


def _padded(spellings: pa.Array, dotted: np.ndarray) -> np.ndarray:
    """The positions of the decimals that end in zeros, and that also occur without them."""
    zero_ended = np.flatnonzero(dotted & as_mask(pc.ends_with(spellings, "0")))
    if not len(zero_ended):
        return zero_ended
    ending = spellings.take(zero_ended)
    has_twin = np.zeros(len(zero_ended), bool)
    for trimmed in (pc.utf8_rtrim(ending, "0"), pc.utf8_slice_codeunits(ending, 0, -1)):  # 250.00 has 250.0
        twins = spellings.filter(pc.is_in(spellings, trimmed))
        has_twin |= as_mask(pc.is_in(trimmed, twins))
    return zero_ended[has_twin]


def _read_plain(spellings: pa.Array, native: np.ndarray) -> Numerals:
    """The plain numbers. The `native` ones were no text in their file, so no locale is read into them."""
    point = _parse_plain(spellings)
    plain = ~np.isnan(point) & ~native
    length = pc.binary_length(spellings).to_numpy()

    # With a decimal comma, a point can only separate thousands, as in 1.234.
    dotted = plain & as_mask(pc.match_substring(spellings, "."))
    comma = np.where(dotted, np.nan, point)
    short = np.flatnonzero(dotted & (length <= len("-123.456")))
    thousands = short[matches(spellings.take(short), r"^[-+]?[1-9]\d{0,2}\.\d\d\d$")]
    comma[thousands] = np.rint(point[thousands] * 1000)

    kind = np.zeros(len(spellings), np.uint16)
    kind[_padded(spellings, dotted)] |= Kind.PADDED
    digits_only = plain & as_mask(pc.ascii_is_decimal(spellings))
    leading_zero = (length > 1) & as_mask(pc.starts_with(spellings, "0"))
    kind[digits_only & (length == 3)] |= Kind.HUNDREDS
    kind[digits_only & (leading_zero | (point > _LARGEST_EXACT))] |= Kind.CODE
    return Numerals(point, comma, kind)


def _read_others(spellings: pa.Array, numerals: Numerals) -> None:
    """Fill in the spellings that are no plain numbers: gaps, words, and numbers that are dressed in some way."""
    point, comma, kind = numerals
    others = np.flatnonzero(np.isnan(point))
    lower = pc.utf8_lower(spellings.take(others))
    absent = is_one_of(lower, NO_NUMBER)
    truth = is_one_of(lower, TRUE + FALSE)
    kind[others[absent & ~is_one_of(lower, _USUAL_GAPS)]] |= Kind.MARK
    kind[others[is_one_of(spellings.take(others), ["NA"])]] |= Kind.NA
    kind[others[truth]] |= Kind.TRUTH
    kind[others[~absent & ~truth]] |= Kind.WORD

    with_digit = others[matches(lower, r"\d")]
    kind[with_digit] |= Kind.DIGITS
    bare = _without_affixes(spellings.take(with_digit))
    point[with_digit] = _parse_in_locale(bare, decimal=".", thousands=",")
    comma[with_digit] = _parse_in_locale(bare, decimal=",", thousands=".")

    dressed = with_digit[~np.isnan(point[with_digit]) | ~np.isnan(comma[with_digit])]
    dressed_spellings = spellings.take(dressed)
    kind[dressed] = Kind.DRESSED  # and no longer a word
    kind[dressed[matches(dressed_spellings, _SIGN)]] |= Kind.SIGNED
    kind[dressed[matches(dressed_spellings, ",")]] |= Kind.HAS_COMMA
    kind[dressed[matches(dressed_spellings, r"""^(="|')0\d+"?$""")]] |= Kind.CODE


def _mark_numbers(numerals: Numerals) -> None:
    """Set the bits that tell under which decimal mark each spelling is a number."""
    point, comma, kind = numerals
    by_point = ~np.isnan(point)
    by_comma = ~np.isnan(comma)
    kind[by_point | by_comma] |= Kind.NUMBER
    kind[by_point & ~by_comma] |= Kind.POINT
    kind[by_comma & ~by_point] |= Kind.COMMA
    kind[by_point & by_comma & (point != comma)] |= Kind.AMBIGUOUS_SEPARATOR


def _mark_declared(spellings: pa.Array, numerals: Numerals, missing: tuple[str, ...]) -> None:
    """Blank the spellings in `missing`, and other spellings of its numbers: -999.0 for -999."""
    point, comma, kind = numerals
    words = [word.strip() for word in missing]
    numbers = _parse_plain(pa.array(words, spellings.type))
    values = np.where(np.isnan(point), comma, point)
    declared = is_one_of(spellings, words) | np.isin(values, numbers)
    point[declared] = np.nan
    comma[declared] = np.nan
    kind[declared] = Kind.DECLARED


def classify(spellings: pa.Array, missing: tuple[str, ...]) -> Numerals:
    """What each spelling is. `missing` has the further values that the user says are missing.

    Most spellings of most files are plain numbers, so each costly test looks only at those that may need it.
    """
    native = as_mask(pc.starts_with(spellings, NATIVE))
    if native.any():
        spellings = pc.utf8_ltrim(spellings, NATIVE)
    numerals = _read_plain(spellings, native)
    _read_others(spellings, numerals)
    _mark_numbers(numerals)
    if missing:
        _mark_declared(spellings, numerals, missing)
    return numerals
