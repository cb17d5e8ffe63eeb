"""Titles in a plain form, in which a model's code cannot be mistaken for a quantity."""

import polars as pl

TIERS = ("air", "lite", "max", "mini", "nano", "plus", "pro", "ultra")
"""How makers of any device tell a family's members apart."""
CODE = r"(?:[a-z]{0,4}\d{1,4}[a-z]{0,3}|x[a-z]?|se)"
SIZE = r"\d\d(?:in|mm)"

_EDGE = r"(?-u:\b)"
_NUMBER = r"\d+(?:[.,]\d+)?"
_INCH = r""" ?-?(?:"|”|″|''|inch(?:es)?)"""
_UNIT = (
    "[kmgt]b|[kmg]?hz|m?ah|rpm|fps|mp|cm|ft|[mk]g|[mc]l|oz|fl|lbs?|qt|gal|ct|count|pk|packs?"
    "|pcs?|pieces?|ports?|years?|yrs?|months?|days?|hours?|l|lt|ga"
)
_QUANTITY = (
    rf"{_NUMBER}(?:[ -]?(?:{_UNIT})|[wvkmg]|st|nd|rd|th){_EDGE}|{_NUMBER} ?%"
    rf"|\d+[ -]in[ -]1{_EDGE}|20[0-3]\d(?:/\d\d)?{_EDGE}"
)
_RANGE = rf"(?:up to |{_NUMBER}(?:{_INCH})?(?: ?- ?| to )){_NUMBER}{_INCH}"
_STEPS = (
    (rf"{_EDGE}(?:{_RANGE}|{_QUANTITY})", " # "),
    # A size keeps two digits, since 13.3 inches are also sold as 13, and by some feeds as 133.
    (rf"{_EDGE}(\d)[.,]?(\d)[.,]?\d?{_INCH}", "${1}${2}in "),
    (rf"{_EDGE}(\d\d) mm", "${1}mm"),
    (rf"{_EDGE}(\d\d?)\.(\d)", "${1}${2}"),
    (rf"{_EDGE}([a-z]{{1,3}})-([a-z]?\d)", "${1}${2}"),
    (r"(\d)\+", "${1} plus "),
    (rf"(\d)({'|'.join(TIERS)}){_EDGE}", "${1} ${2}"),
    (rf"{_EDGE}({'|'.join(TIERS)})(\d)", "${1} ${2}"),
)


def plain_words(titles: pl.Expr) -> pl.Expr:
    """Lower-case words, with sizes as "13in" or "42mm", and quantities and years as "#"."""
    text = titles.str.to_lowercase()
    for pattern, replacement in _STEPS:
        text = text.str.replace_all(pattern, replacement)
    return text.str.extract_all(r"[\w#]+")


def is_a(pattern: str, word: pl.Expr) -> pl.Expr:
    return word.str.contains(f"^{pattern}$")
