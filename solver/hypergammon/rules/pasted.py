"""Finding the IDs in what people paste: with labels, in quotes or a link, or in a whole clipboard.

The patterns here take all that seems to belong to an ID, and leave it to `ids.py` to be strict. So a damaged
ID is refused, and never read as a shorter one that has lost its cube or its score.
"""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from hypergammon.errors import InputError
from hypergammon.rules.notation import MAX_TEXT

MAX_PASTED = 20_000
"""The longest text that is searched for an ID, in characters."""

_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060\xad\x1a"
_HYPHENS = "\u2010\u2212"
_TYPOGRAPHY = str.maketrans(_QUOTES + _HYPHENS, " " * len(_QUOTES) + "-" * len(_HYPHENS), _INVISIBLE)

# In `_tidy` text, `\s?` is any amount of space.
_XGID = re.compile(
    r"""(?: xgid \s? [=:] \s?+ (?!xgid) | xgid \s? (?=[-a-z]{26}) | \A (?=[-a-z]{26}\Z)
          | (?<![-\w]) (?=[-a-z]{20,}+ \s?:\s? \d) )
        ( [-\w–\u2014]*+ (?: \s?:\s? [-\w]*+ )*+
          (?: [ ]-?\d\S* | \n-?\d+:-?\d\S* )?  # More numbers: a field was broken in two.
        )""",
    re.IGNORECASE | re.VERBOSE,
)
_FLAG = re.compile(r"(?<!\S)--(?:no-)?(?:roll|cube|owner|(?:match-)?jacoby|beavers|score|crawford)\w*")
_OGID = re.compile(
    r"""(?: ogid \s? [=:] \s?+ (?!ogid) | (?<![\w:]) (?=[0-9a-q]*+:[0-9a-q]*+:[wbnd]\d++[notp]\b) )
        ( [\w:]*+
          (?: \s\w*+:\w*+:\S* | [ ]\w*+:\S* | (?<=:)[ ]\S+ )?  # More fields: it was broken in two.
        )""",
    re.IGNORECASE | re.VERBOSE,
)
_BASE64 = "[A-Za-z0-9+/]"
_GNUBG_LABEL = re.compile(
    rf"(?:gnu[-_ ]?(?:bg|backgammon)?|pos(?:ition)?|match)[-_. ]?id(?:\s?[:=]|(?=\s?{_BASE64}{{12}}))",
    re.IGNORECASE,
)
_POSITION_ID_LENGTH, _MATCH_ID_LENGTH = 14, 12


class Pasted(NamedTuple):
    """What a text holds. Each ID is without its label."""

    xgid: str | None
    ogid: str | None
    position_id: str | None
    match_id: str | None
    plain: str
    """The text to read as a plain position, if it has no ID."""


def _tidy(text: str) -> str:
    """One space between words, and no empty lines."""
    text = unicodedata.normalize("NFKC", unquote(text)).translate(_TYPOGRAPHY)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _only(found: list[str], kind: str) -> str | None:
    if len(different := set(found)) > 1:
        raise InputError(f"this text has {len(different)} different {kind}s: give one position at a time.")
    return found[0] if found else None


def _gnubg_words(text: str) -> list[str]:
    """The words that follow a label or a Position ID, or that are mostly zero bits (`A`), as IDs are."""
    words = []
    alone = bool(re.fullmatch(rf"{_BASE64}{{14}}(?:[\s:]+{_BASE64}{{12}})?", text))
    for labels_before, part in enumerate(_GNUBG_LABEL.split(text)):
        expected = alone or labels_before > 0
        for line in re.sub(r"\s?:\s?", ":", part).strip().splitlines():
            for word in re.findall(f"{_BASE64}+", line):
                if expected or (len(word) >= 10 and word.count("A") >= 3):
                    words.append(word)
                    expected = len(word) == _POSITION_ID_LENGTH
            expected = alone
    return words


def _gnubg_ids(text: str, needed: bool) -> tuple[str | None, str | None]:
    """The Position ID and the Match ID, in either order. Unless `needed`, look-alikes are passed over."""
    words = _gnubg_words(text)
    position_id = _only([word for word in words if len(word) == _POSITION_ID_LENGTH], "Position ID")
    match_id = _only([word for word in words if len(word) == _MATCH_ID_LENGTH], "Match ID")
    if needed and {*words} - {position_id, match_id}:
        raise InputError(
            f"{':'.join(words)[:60]} is not a GNU Backgammon ID, "
            "which has 14 characters, then perhaps a colon and 12 more."
        )
    if needed and match_id and not position_id:
        raise InputError(f"{match_id} has no checkers in it: give the Position ID, of 14 characters, too.")
    return position_id, match_id


def _without_title(text: str) -> str:
    """No line of a plain position has a word longer than `bar` or `off`."""
    lines = re.sub(r"(?im)^position[ :=]*", "", text).splitlines()
    while len(lines) > 1 and re.search(r"[^\W\d]{4}", lines[0]):
        del lines[0]
    return " ".join(lines).rstrip(".")


def find_ids(text: str) -> Pasted:
    """Raises `InputError` for too long a text, for two IDs of one kind, and for half a GNU Backgammon ID."""
    if len(text) > MAX_PASTED:
        raise InputError(
            f"a position has at most {MAX_TEXT} characters, or {MAX_PASTED:,} with the text around an ID, "
            "and this one has more."
        )
    if not (text := _tidy(text)):
        raise InputError("the position is empty: give an ID, or two sides as in '24,17,15 v 23,13,13'.")
    xgid, rest = _only(_XGID.findall(text), "XGID"), _XGID.sub("\n", text)
    ogid, rest = _only(_OGID.findall(rest), "OGID"), _OGID.sub("\n", rest)
    if flag := _FLAG.search(rest):
        raise InputError(f"{flag[0]} is inside the position's text: put flags outside its quotes.")
    position_id, match_id = _gnubg_ids(rest, needed=xgid is None and ogid is None)
    return Pasted(xgid, ogid, position_id, match_id, _without_title(text))
