"""Captions by rule, in the forms that the models were trained on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from engine.plan import Window
from engine.planning.words import is_setting, is_steady

MOST_IN_A_RUN = 12  # sounds in the caption of a run of windows; a text encoder reads no further

_BRACKETED = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_PLACE = re.compile(r"(?P<preposition>in|inside|on|at|by) |(?:an?|the) (?!.*(?:beach|shore|coast|farm|road|day|night)$)|a .* at ")
_CAPITALISED = re.compile(r"[A-Z](?:[a-z]|\b)")


def caption_together(texts: Iterable[str]) -> str:
    """One caption for sounds heard at once: "a dog barks while rain falls", or "A, B and C"."""
    passing, steady = _sorted_out(texts)
    if len(passing) == len(steady) == 1 and _has_verb(steady[0]):
        return f"{passing[0]} while {steady[0]}"
    return _listed(passing + steady)


def caption_of(windows: Sequence[Window]) -> str:
    """The caption of a run of windows, from those alone. Sounds come in order, then any that is heard all through."""
    entries: dict[str, tuple[int, str]] = {}
    lasting: set[str] | None = None
    for number, window in enumerate(window for window in windows if window.sounds):
        texts = {sound.text.casefold(): sound.text for sound in window.sounds}
        lasting = set(texts) if lasting is None else lasting.intersection(texts)
        for key in [key for key in texts if key not in entries]:
            entries[key] = number, texts[key]
    under = [entries.pop(key)[1] for key in list(entries) if key in (lasting or ())]
    if not entries:
        return caption_together(under[-MOST_IN_A_RUN:])
    under = under[-MOST_IN_A_RUN // 2 :]
    steps: dict[int, list[str]] = {}
    for number, text in list(entries.values())[: MOST_IN_A_RUN - len(under)]:
        steps.setdefault(number, []).append(_as_clause(text)[0])
    sequence = ", then ".join(map(_listed, steps.values()))
    return f"{sequence} while {_listed([_as_clause(text)[0] for text in under])}" if under else sequence


def _sorted_out(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    clauses = dict(map(_as_clause, texts))
    return [text for text, steady in clauses.items() if not steady], [text for text, steady in clauses.items() if steady]


@lru_cache(maxsize=8192)
def _as_clause(text: str) -> tuple[str, bool]:
    """A label such as "Running_water." as it reads inside a sentence, and whether the sound is steady."""
    clause = " ".join(text.replace("_", " ").split()).rstrip(".,; ") or text
    if bracketed := _BRACKETED.fullmatch(clause):  # as subtitles write a sound
        clause = bracketed[1].strip() or clause
    return clause[0].lower() + clause[1:] if _CAPITALISED.match(clause) else clause, is_steady(clause)


def _has_verb(text: str) -> bool:
    return not is_setting(text) and any(word.endswith(("ing", "s", "ed")) for word in text.split()[1:])


def _listed(texts: list[str]) -> str:
    if len(texts) > 1 and (place := _PLACE.match(texts[-1])) and is_setting(texts[-1]):
        return f"{_listed(texts[:-1])} {'' if place['preposition'] else 'in '}{texts[-1]}"
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)
