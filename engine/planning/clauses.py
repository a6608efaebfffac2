"""Which words and which times belong together."""

from __future__ import annotations

import re
from itertools import pairwise

from engine.errors import CuelineError
from engine.planning.pieces import Break, Piece
from engine.planning.words import asks_for_nothing, is_setting, is_steady, only_describes
from engine.scene import LONGEST_TEXT, quoted

_EMPTY_BRACKETS = re.compile(r"[(\[<] ?[)\]>]")
_LEAD_IN = re.compile(
    r"^(?:(?:with|over|plus|first|at first|suddenly|there is|there are|there's|we hear|you hear)(?: |$)){1,3}", re.I
)
_REPEAT = re.compile(r"(?:(?:it|also|once|more|again|repeats?|repeating|repeated|continues|continuing|each|both)\b ?){1,4}", re.I)
_PREPOSITION = re.compile(r"(?:in|on|from|near|far|like|getting|growing|fading)\b", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:an?|the) ", re.IGNORECASE)


def gather(text: str, pieces: list[Piece]) -> list[Piece]:
    """Joins pieces until each is one sound, with all of its times."""
    for piece in pieces:
        piece.text = _tidy(piece.text)
        if piece.phrases and _REPEAT.fullmatch(piece.text):
            piece.text = ""
    pieces = _join_lone_times(_without_blanks(pieces))
    _give_times_to_words(pieces)
    clauses: list[Piece] = []
    for piece in pieces:
        if piece.text:
            clauses.append(piece)
        elif piece.phrases and clauses:
            clauses[-1].phrases += piece.phrases
        elif piece.phrases:
            words = text[piece.phrases[0].begin : piece.phrases[-1].stop]
            raise CuelineError(f"{quoted(words)} gives a time but no sound. Say what is heard then.")
    return _join_words(clauses)


def _tidy(words: str) -> str:
    words = " ".join(_EMPTY_BRACKETS.sub("", words).split()).strip(" :|=-–—*.")
    for opening, closing in ("()", "[]"):  # left by a time that stood inside them
        if (opening in words) != (closing in words):
            words = words.strip(f" {opening}{closing}")
    return _LEAD_IN.sub("", words)


def _without_blanks(pieces: list[Piece]) -> list[Piece]:
    for piece, following in pairwise(pieces):
        if not piece.text and not piece.phrases:
            following.parted_by, following.order = max(piece.parted_by, following.parted_by), following.order or piece.order
    return [piece for piece in pieces if piece.text or piece.phrases]


def _join_lone_times(pieces: list[Piece]) -> list[Piece]:
    """A time with no words adds to the time before it, unless it is closer to the words that follow."""
    joined: list[Piece] = []
    for piece, following in pairwise([*pieces, Piece(Break.LINE)]):
        last = joined[-1] if joined else None
        if last and _leads_into(last, piece):
            last.text, last.order = piece.text, last.order or piece.order
            last.phrases += piece.phrases
        elif (
            last
            and last.phrases
            and not piece.text
            and piece.parted_by < min(following.parted_by + (not last.text), Break.SENTENCE)
        ):
            last.phrases += piece.phrases
        else:
            joined.append(piece)
    return joined


def _leads_into(time: Piece, piece: Piece) -> bool:
    """As in "At 3 s, an owl hoots for 2 s", where the two times complete each other."""
    if time.text or not piece.text or not piece.phrases or piece.parted_by > min(time.parted_by, Break.COMMA):
        return False
    return not time.phrases[-1].timings[0].clashes_with(piece.phrases[0].timings[0])


def _give_times_to_words(pieces: list[Piece]) -> None:
    """In a run such as "Frying. 0-8s, Dog. 0-4s", every time goes the same way: back, or forward."""
    run: list[Piece] = []
    for piece in pieces:
        is_whole = bool(piece.text and piece.phrases)
        if run and (is_whole or bool(piece.text) == bool(run[-1].text)):
            _pair_up(run)
            run = []
        if not is_whole:
            run.append(piece)
    _pair_up(run)


def _pair_up(run: list[Piece]) -> None:
    backward = [(words, time) for words, time in pairwise(run) if words.text]
    forward = [(time, words) for time, words in pairwise(run) if words.text]

    def fit(pairs: list[tuple[Piece, Piece]]) -> tuple[int, int]:
        return len(pairs), -sum(second.parted_by + 2 * bool(second.order) for _, second in pairs)

    if fit(backward) > fit(forward):
        for words, time in backward:
            words.phrases, time.phrases = time.phrases, []
    else:
        for time, words in forward:
            time.text, words.text = words.text, ""
            time.order = time.order or words.order


def _join_words(pieces: list[Piece]) -> list[Piece]:
    """Words with no time of their own may be the rest of a timed sound's name."""
    clauses: list[Piece] = []
    for piece in pieces:
        if clauses and not piece.phrases and _continues(clauses[-1], piece):
            clauses[-1].text += _joiner(piece) + piece.text
            continue
        in_list = False
        while clauses and (piece.phrases or only_describes(clauses[-1].text)) and _begins(clauses[-1], piece, in_list):
            first = clauses.pop()
            in_list = in_list or "and" in piece.joiner.lower()
            first.text, first.phrases = first.text + _joiner(piece) + piece.text, piece.phrases
            piece = first
        clauses.append(piece)
    return clauses


def _are_joinable(first: Piece, second: Piece) -> bool:
    is_close = second.parted_by in (Break.AND, Break.COMMA) and not second.order
    return (
        is_close
        and len(first.text) + len(second.text) < LONGEST_TEXT
        and not asks_for_nothing(first.text)
        and not asks_for_nothing(second.text)
    )


def _continues(clause: Piece, piece: Piece) -> bool:
    if not _are_joinable(clause, piece) or clause.order in ("after", "before", "while"):
        return False
    return clause.time_first or (bool(clause.phrases) and (only_describes(piece.text) or bool(_PREPOSITION.match(piece.text))))


def _begins(first: Piece, piece: Piece, in_list: bool) -> bool:
    if first.phrases or piece.time_first or not _are_joinable(first, piece):
        return False
    if only_describes(first.text):
        return True
    if is_setting(first.text) or (is_steady(first.text) and _ARTICLE.match(piece.text) and not is_steady(piece.text)):
        return False
    return in_list or "and" in piece.joiner.lower()


def _joiner(piece: Piece) -> str:
    written = " ".join(piece.joiner.split())
    return f"{written} " if piece.parted_by == Break.COMMA else f" {written} "
