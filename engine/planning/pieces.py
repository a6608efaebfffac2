"""Cutting a text at its punctuation and joining words, around its time phrases."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import IntEnum

from engine.planning.phrases import Phrase
from engine.planning.words import is_steady, stems


class Break(IntEnum):
    """What parts a piece from the one before, weakest first."""

    NONE = 0
    AND = 1
    COMMA = 2
    SENTENCE = 3
    LINE = 4


@dataclass
class Piece:
    parted_by: Break
    joiner: str = ""  # the break as it was written
    order: str = ""  # "then", "later", "meanwhile", "while", "after" or "before"
    gap: float | None = None  # the 2 of "2 s after"
    text: str = ""
    phrases: list[Phrase] = field(default_factory=list)
    time_first: bool = False


_NOUN_AHEAD = r"(?= (?:an?|the|some|someone|it|he|she|they)\b)"
_SOON = r"(?:(?:just|right|shortly|soon|immediately) )?"
_BREAK = re.compile(
    r"(?P<LINE>\n)"
    r"|(?P<SENTENCE>(?<!\bmr)(?<!\bmrs)(?<!\bdr)(?<!\bst)(?<!\b[ap]\.m)[.!?](?![^\s,;<\[(])|[;。；])"
    r"|(?P<COMMA>(?<!\d),|,(?!\d)|[，、])"
    r"|\b(?:(?P<idiom>now and (?:then|again)|back and forth|on and off|(?:up|over|again) and (?:down|over|again)|rock and roll"
    r"|one after (?:another|the other)|(?:run|ran|chas|look)\w{0,4} after)"
    r"|(?P<AND>and|but)"
    r"|(?P<later>(?:(?:a (?:little|bit|moment|while)|moments|much|some time) )?later(?: on)?|after a (?:while|moment|pause|bit)"
    r"|eventually)"
    rf"|(?P<then>then|{_SOON}(?:after (?:that|which|this)|afterwards?|after(?=[,.]|$))|followed by|finally|lastly"
    rf"|next(?:(?=,)|{_NOUN_AHEAD}))"
    r"|(?P<meanwhile>meanwhile|at the same time(?! as)|simultaneously)"
    rf"|(?P<while>(?<!\ba )while|whilst|at the same time as|(?<!such )(?<!loud )(?<!well )as{_NOUN_AHEAD})"
    rf"|(?P<after>{_SOON}after)|(?P<before>{_SOON}before))\b",
    re.IGNORECASE,
)
_BACKDROP = re.compile(r" (?:an? |the )?(\w+)(?: ?[,.;\n]| ?$| (?:and|with)\b)", re.IGNORECASE)
_HAS_WORD = re.compile(r"[^\s!-/:-@\[-`{-~–—…]")


def cut(text: str, phrases: list[Phrase]) -> list[Piece]:
    cutter = _Cutter(text)
    position = 0
    for phrase in phrases:
        cutter.read_words(position, phrase.begin)
        cutter.read_phrase(phrase)
        position = phrase.stop
    cutter.read_words(position, len(text))
    cutter.read_break(Break.LINE, "")
    return cutter.pieces[:-1]


class _Cutter:
    def __init__(self, text: str) -> None:
        self.pieces = [Piece(Break.LINE)]
        self._text = text
        self._after_time = 0  # where, in the open piece's text, the words after its last phrase begin
        self._gap: float | None = None
        self._mentioned: set[str] = set()
        self._mentioned_up_to = 0

    def read_words(self, position: int, stop: int) -> None:
        for match in _BREAK.finditer(self._text, position, stop):
            kind = str(match.lastgroup)
            if kind == "idiom" or (kind in ("after", "before") and self._is_backdrop(match.end(), stop)):
                continue
            self._add(self._text[position : match.start()])
            position = match.end()
            if kind.isupper():
                self.read_break(Break[kind], match[0])
            else:
                self._read_order(kind)
        self._add(self._text[position:stop])

    def read_phrase(self, phrase: Phrase) -> None:
        piece = self.pieces[-1]
        if phrase.kind == "gap":
            self._gap = phrase.timings[0].delay
            return
        if piece.text and any(phrase.timings[0].clashes_with(other.timings[0]) for other in piece.phrases[-4:]):
            # A second event with no punctuation before it: "frying 0-4s dog 4-8s", or "0-4s frying 4-8s dog".
            split = len(piece.text) if piece.time_first else self._after_time
            piece.text, words = piece.text[:split], piece.text[split:]
            self.pieces.append(piece := Piece(Break.NONE))
            self._add(words)
        piece.time_first = piece.time_first or not piece.text
        piece.phrases.append(phrase)
        self._after_time = len(piece.text)

    def read_break(self, strength: Break, written: str) -> None:
        piece = self.pieces[-1]
        if piece.text or piece.phrases:
            self.pieces.append(Piece(strength, written))
        elif piece.order and piece.parted_by == Break.NONE and len(self.pieces) > 1 and strength >= Break.COMMA:
            self.pieces[-2].order = self.pieces[-2].order or piece.order  # "a cat meows later."
            self.pieces[-1] = Piece(strength, written)
        elif not piece.order:
            piece.parted_by, piece.joiner = max(piece.parted_by, strength), f"{piece.joiner[:4]} {written}"

    def _read_order(self, order: str) -> None:
        if self.pieces[-1].text:
            self.pieces.append(Piece(Break.NONE))
        self.pieces[-1].order, self.pieces[-1].gap, self._gap = order, self._gap, None

    def _add(self, words: str) -> None:
        if self.pieces[-1].text or _HAS_WORD.search(words):
            self.pieces[-1].text += words

    def _is_backdrop(self, position: int, stop: int) -> bool:
        """In "a forest after rain" no rain is heard, unless the text has spoken of it already."""
        match = _BACKDROP.match(self._text, position, stop)
        if not match or self._gap is not None or not is_steady(match[1]):
            return False
        self._mentioned |= stems(self._text[self._mentioned_up_to : position])
        self._mentioned_up_to = match.end()
        return self._mentioned.isdisjoint(stems(match[1]))
