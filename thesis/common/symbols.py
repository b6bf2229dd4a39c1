"""The thesis's symbols, which the code spells in ASCII, as a page or a figure should show them."""

import re

from thesis.common.spelling import escape_controls

_SYMBOLS = {  # in Unicode, and as a formula of matplotlib's
    "^R": ("ᴿ", r"$^\mathrm{R}$"),
    "r+": ("r⁺", "$r^+$"),
    "r-": ("r⁻", "$r^-$"),
    "c_e": ("cₑ", "$c_e$"),
    "c'": ("c′", "$c$′"),  # a formula's own prime comes from a font that makes the PDF writer complain
    "P_m": ("Pₘ", "$P_m$"),
}
_SYMBOL = re.compile(r"\^R|\b(?:r[+-]|c_e|c'|P_m)(?!\w)")


def in_unicode(text: str) -> str:
    return _SYMBOL.sub(lambda found: _SYMBOLS[found[0]][0], text)


def typeset(text: str) -> str:
    return _SYMBOL.sub(lambda found: _SYMBOLS[found[0]][1], text)


def plain_label(text: str) -> str:
    """A user's text for matplotlib, which would read what lies between dollars as a formula."""
    return escape_controls(text).replace("$", r"\$")


def plain_markdown(text: object) -> str:
    """A user's text for Markdown, which `in_unicode` then leaves alone too."""
    spelt = re.sub(r"[`*_<>\[\]|&~^]|(?<=\br)[+-]|(?<=\bc)'", lambda c: f"&#{ord(c[0])};", escape_controls(str(text)))
    return re.sub(r"[$\\]", lambda c: f"<span>&#{ord(c[0])};</span>", spelt)  # MathJax finds no formula across elements
