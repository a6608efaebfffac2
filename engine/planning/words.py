"""The little that the rules know of English: which sounds go on, which words say the same, and what asks for nothing."""

from __future__ import annotations

import re
from functools import lru_cache


def _stem(word: str) -> str:
    """Crude, but barks, barked and barking agree, as do cry and cries, or hum and humming."""
    word = re.sub(r"(?<=..)i(?:es|ed)$", "y", _IRREGULAR.get(word, word))
    word = re.sub(r"(?<=...)(?:ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=...)e$|(?<=(.))\1$", "", word)


def _stems_of(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


_IRREGULAR = {"rang": "ring", "sang": "sing", "spoke": "speak", "broke": "break", "blew": "blow", "fell": "fall", "men": "man"}
_MODIFIERS = (
    "big small large little tiny huge old young loud soft quiet faint distant gentle heavy light deep low high sharp dull slow "
    "fast quick sudden steady long short angry happy dark cold warm calm busy strong noisy lone single"
)
_GRAMMAR = (
    "a an the some of in on at to by with and or is are was were be it its they their there this that we you can hear heard "
    "sound sounds noise again also too once more nearby outside away far background distance scene while as amid being"
)
_FILLERS = frozenset(f"{_MODIFIERS} {_GRAMMAR}".split())
_SETTINGS = _stems_of(
    "forest woods woodland jungle rainforest meadow field farm farmyard park garden swamp marsh desert mountain valley cave "
    "countryside beach shore coast seaside harbour harbor lake pond city town village street road highway market station "
    "airport cafe café restaurant bar pub kitchen office factory workshop classroom playground stadium church hall room house "
    "library hospital mall subway tunnel campsite battlefield night morning evening afternoon dawn dusk midnight sunrise sunset "
    "day summer winter autumn ambience ambiance atmosphere soundscape"
)
_STEADY = _SETTINGS | _stems_of(
    "rain rainfall raindrops drizzle downpour storm thunderstorm wind breeze gale blizzard sea ocean waves surf river stream "
    "creek brook waterfall fountain water fire campfire fireplace crickets cicadas insects frogs birds birdsong traffic crowd "
    "chatter murmur music engine motor machinery generator fan hum drone static hiss frying sizzling ticking"
)
_PASSING = _stems_of(
    "bang bark bell blast burst call clap crack crash door drop explosion gust honk hoot horn knock pop scream shot shout slam "
    "splash alarm siren whistle chime gun rifle pistol cannon"
)
_STRUCK = _stems_of(
    "bang bell blast boom cannon chime clang clap crack crash ding explosion gong gun gunshot hit impact knock pistol pop rifle "
    "shatter shot slam smash splash thud"
)
_ONE_BLOW = re.compile(r"(?!.*\b(?:and|then)\b).*\b(?:gunshot|shot|explosion|bang|boom|thud)\W*", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_PLACE = re.compile(r" (?:in|inside|on|at|by|near|under|over|through|across|from|beside|along|during|after|before|of) ", re.I)
_NEGATED = re.compile(
    r"(?:(?:there (?:is|are)|there's|with|but|and|please) )?"
    r"(?:no|not|never|without|nothing|nobody|none|avoid|don't|do not)\b(?![-.])",
    re.IGNORECASE,
)
_SILENCE = re.compile(
    r"(?:(?:an?|the|total|complete|dead|short|long|brief|all|it|is|goes|there) ){0,3}(?:silence|silent|quiet|pause)$",
    re.IGNORECASE,
)
_NEGATED_TAIL = re.compile(
    r",? (?=(?:with no|but no|and no|without)\b(?! (?:a )?(?:pause|break|stop|end|warning)))|, (?=no )| \((?=no )", re.IGNORECASE
)
_cached_stem = lru_cache(maxsize=8192)(_stem)


def _content(text: str) -> list[str]:
    return [_cached_stem(word) for word in _WORD.findall(text.lower()) if word not in _FILLERS and not _is_adverb(word)]


def _is_adverb(word: str) -> bool:
    return len(word) > 5 and word.endswith("ly") and not word.endswith("fly")


def stems(text: str) -> frozenset[str]:
    return frozenset(_content(text))


def say_the_same(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two texts' stems name one sound, as "the owl" and "an owl hooting softly" do."""
    return bool(one and other) and (one <= other or other <= one)


def _subject(text: str) -> list[str]:
    """The words ahead of any place: "a dog barks in the rain" is about the dog."""
    return next((words for part in _PLACE.split(text) if (words := _content(part))), [])


def is_steady(text: str) -> bool:
    subject = _subject(text)
    return not _STEADY.isdisjoint(subject) and _PASSING.isdisjoint(subject)


def is_struck(text: str) -> bool:
    """Whether a sound is a blow or a burst, which rings on by itself."""
    return not _STRUCK.isdisjoint(_subject(text))


def is_one_blow(text: str) -> bool:
    """Whether the words end on a single shot or bang, ahead of any place. "Gunshots" and "shot after shot" do not."""
    subject, *places = _PLACE.split(text.replace("_", " "))
    return bool(_ONE_BLOW.fullmatch(subject)) and not any(map(_ONE_BLOW.fullmatch, places))


def is_setting(text: str) -> bool:
    return not _SETTINGS.isdisjoint(_subject(text)[-1:])


def split_off_backdrop(text: str) -> list[str]:
    """Parts "an owl hoots in a forest at night" into the sound and the steady thing behind it."""
    place = _PLACE.search(text)
    if place and not is_steady(text) and is_steady(text[place.end() :]):
        return [text[: place.start()], text[place.end() :]]
    return [text]


def only_describes(text: str) -> bool:
    """Whether the words name nothing by themselves, like "a big" or "very loudly"."""
    return len(text) < 100 and not stems(text) - {"very"}


def asks_for_nothing(text: str) -> bool:
    return bool(_NEGATED.match(text) or _SILENCE.match(text))


def split_off_negation(text: str) -> tuple[str, str]:
    """Parts "rain with no thunder" into what is wanted and what is not. Either may be empty."""
    if asks_for_nothing(text):
        return "", text
    wanted, *unwanted = _NEGATED_TAIL.split(text, maxsplit=1)
    return wanted, "".join(unwanted).rstrip(")")
