"""What then, after, before, while and later say about which sound hangs on which."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from engine.errors import CuelineError
from engine.planning.phrases import Phrase
from engine.planning.pieces import Break, Piece
from engine.planning.timing import END, MIDDLE, START, Timing
from engine.planning.words import is_setting, is_steady, stems
from engine.scene import quoted

LATER = 1.0  # seconds of pause that "later" stands for

_STOPS = re.compile(
    r"(?:^| )(?:stops?|stopped|ends?|ended|ceases?|fades? (?:out|away)|dies? (?:out|away|down))(?: \w+ing)?$", re.I
)


@dataclass(eq=False)
class Mention:
    """A sound that the text names, with all that it says about when."""

    text: str
    timings: list[Timing] = field(default_factory=list)  # one for each time that it is heard
    relation: Literal["after", "before", "with"] = "after"
    anchor: Mention | None = None
    gap: float | None = None  # the 2 of "2 s after"
    pause: float = 0.0  # after the anchor's end, when no gap is given
    follower: Mention | None = None  # what is heard next, which limits this one's length

    @property
    def is_fixed(self) -> bool:
        return bool(self.timings) and (self.timings[0].start is not None or bool(self.timings[0].is_point))

    @property
    def is_placed(self) -> bool:
        """Otherwise it belongs in the caption."""
        return bool(self.timings or self.anchor or self.follower)


def relate(clauses: list[Piece]) -> list[Mention]:
    story = _Story()
    taken = False
    for clause, following in pairwise([*clauses, Piece(Break.LINE)]):
        if taken:
            taken = False
        elif clause.order not in ("after", "before", "while"):
            story.tell(clause)
        elif clause.parted_by > Break.NONE and following.parted_by == Break.COMMA and following.order in ("", "then"):
            other = story.recall(clause) or story.add(clause)  # "After the door slams, a dog barks"
            story.link(story.add(following), clause, other)
            taken = True
        elif story.latest:
            main = story.latest  # "A dog barks after the door slams"
            story.link(main, clause, story.recall(clause) or story.add(clause))
        else:
            story.add(clause)
    return story.mentions


class _Story:
    def __init__(self) -> None:
        self.mentions: list[Mention] = []
        self.latest: Mention | None = None  # what "then" would follow
        self._by_stem: dict[str, tuple[Mention, frozenset[str]]] = {}
        self._indexed = 0

    def add(self, clause: Piece) -> Mention:
        self.latest = Mention(clause.text, _occurrences(clause.phrases))
        self.mentions.append(self.latest)
        return self.latest

    def recall(self, clause: Piece) -> Mention | None:
        return None if clause.phrases else self._named(clause.text)

    def tell(self, clause: Piece) -> None:
        if self._stops_a_sound(clause):
            return
        previous, mention = self.latest, self.add(clause)
        kinds = {phrase.kind for phrase in clause.phrases}
        if clause.order == "meanwhile":
            if previous:
                self._overlap(previous, mention)
        elif clause.order or not kinds.isdisjoint({"later", "after", "rest"}):
            if previous and not _lies_under(previous, clause, mention):
                _follow(previous, mention, None)
                mention.pause = LATER if clause.order == "later" else 0.0
            elif not mention.timings:
                mention.timings = [Timing(start=MIDDLE if previous else START, is_point=True)]
        elif previous and previous.is_placed and _is_whole_scene(mention):
            self.latest = previous

    def link(self, main: Mention, clause: Piece, other: Mention) -> None:
        if main is other:
            raise CuelineError(f"Cannot tell what {quoted(f'{clause.order} {clause.text}')} refers to. Give it a time.")
        if clause.order == "while":
            self._overlap(main, other)
            return
        earlier, self.latest = (other, main) if clause.order == "after" else (main, other)
        if self.latest.is_fixed and not earlier.is_fixed and not earlier.anchor:
            earlier.relation, earlier.anchor, earlier.gap = "before", self.latest, clause.gap
            return
        if self.latest.anchor and not earlier.anchor and not earlier.is_fixed and self.latest.relation == "after":
            _follow(self.latest.anchor, earlier, self.latest.gap)  # "A, then C after B": B steps in between
        _follow(earlier, self.latest, clause.gap)

    def _overlap(self, first: Mention, second: Mention) -> None:
        leader, other = (second, first) if second.is_placed and not first.is_placed else (first, second)
        if not other.is_fixed and not other.anchor:
            other.relation, other.anchor = "with", leader
        self.latest = leader

    def _stops_a_sound(self, clause: Piece) -> bool:
        """Reads "the rain stops at 8 s" as the end of the rain."""
        stops = len(clause.phrases) == 1 and clause.phrases[0].kind in ("at", "after") and _STOPS.search(clause.text)
        if not stops:
            return False
        subject, said = clause.text[: stops.start()], clause.phrases[0].timings[0]
        sound = self._named(subject) if stems(subject) else self.latest
        if sound is None and is_steady(subject):
            sound = self.add(Piece(clause.parted_by, text=subject))
        if sound is None or (sound.timings and sound.timings[-1].end):
            return False
        ending = Timing(end=said.start or said.end, length=said.delay)
        sound.timings[-1:] = [sound.timings[-1].joined(ending) if sound.timings else ending]
        return True

    def _named(self, text: str) -> Mention | None:
        for mention in self.mentions[self._indexed :]:
            words = stems(mention.text)
            self._by_stem.update(dict.fromkeys(words, (mention, words)))
        self._indexed = len(self.mentions)
        wanted = stems(_STOPS.sub("", text))
        candidates = (self._by_stem[stem] for stem in sorted(wanted) if stem in self._by_stem)
        return next((mention for mention, words in candidates if wanted <= words), None)


def _occurrences(phrases: list[Phrase]) -> list[Timing]:
    """Phrases that agree describe one occurrence ("at 3 s for 2 s"), and one that clashes begins another."""
    done: list[Timing] = []
    current: list[Timing] = []
    for phrase in phrases:
        if current and not current[0].clashes_with(phrase.timings[0]) and 1 in (len(current), len(phrase.timings)):
            current = [old.joined(new) for old in current for new in phrase.timings]
        else:
            done += current
            current = list(phrase.timings)
    return done + current


def _follow(earlier: Mention, later: Mention, gap: float | None) -> None:
    earlier.follower = later
    if not later.is_fixed:
        later.relation, later.anchor, later.gap = "after", earlier, gap


def _is_whole_scene(mention: Mention) -> bool:
    return bool(mention.timings) and mention.timings[-1].end == END and mention.timings[-1].start in (None, START)


def _lies_under(previous: Mention, clause: Piece, mention: Mention) -> bool:
    """Whether `previous` goes on beneath `mention` where it might have given way to it."""
    if _is_whole_scene(previous):
        return True
    if any(phrase.kind == "after" for phrase in clause.phrases) and not clause.order and is_steady(previous.text):
        return True
    return not previous.is_placed and is_setting(previous.text) and not is_setting(mention.text)
