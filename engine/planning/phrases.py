"""The phrases of a text that say when: "from 8 to 10", "the last 5 s", "every 2 seconds"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import CuelineError
from engine.planning.quantities import Quantity, find_quantities
from engine.planning.timing import END, MIDDLE, START, Moment, Timing
from engine.scene import quoted

# Phrases are matched on a copy of the text in which each quantity is masked, character for character.
_WITH_UNIT, _BARE, _REST = "\x01", "\x02", "\x03"
_TIME, _NUMBER = f"{_WITH_UNIT}{_REST}*+", f"[{_WITH_UNIT}{_BARE}]{_REST}*+"

_SCENE = r"(?:the |this )?(?:whole |entire |full )?(?:scene|clip|audio|recording|track|take|duration|time|thing)\b"
_OF_SCENE = rf"(?: of {_SCENE}|(?! of\b))"  # not "the end of the street"
_ROUGHLY = r"(?:(?:about|around|roughly|approximately|exactly|just|another) |~)?"
_LANDMARKS = {"start": START, "beginning": START, "middle": MIDDLE, "halfway": MIDDLE, "end": END, "finish": END}
_LANDMARK = "|".join(_LANDMARKS)
_MOMENT = (
    rf"(?:{_ROUGHLY}(?:the {_TIME} (?:mark|point)\b|(?:seconds? |t ?= ?)?{_NUMBER})"
    rf"|(?:the )?(?:very )?(?:{_LANDMARK})\b(?: point)?{_OF_SCENE})"
)
_TO = r"(?: ?(?:-{0,2}>|--?|[–—−~～→…]|\.{2,3}) ?|\.? (?:to|until|till|through|thru) )"
_CLAUSE_END = r" ?(?:$|[\n,.;:!?)\]>|]|[-–—] |(?:and|then|while|but|for|with|until|every|lasting)\b)"
_ITEM_END = rf"(?!{_TO}| ?:| (?:later|after|before|of|long)\b)"
_PATTERNS = {
    "scene": rf"(?:(?<![^\n])|(?<=[.;] ))(?:total |scene )?(?:duration|length)(?: is|:| =)? ?{_TIME}"
    rf"|total(?: duration| length)?(?: is| of|:)? {_TIME}|{_TIME} (?:in )?total\b"
    rf"|an? {_TIME}(?:[ -]long)? (?:scene|clip|recording|soundscape)(?: of\b| with\b|:|(?={_CLAUSE_END}))",
    "near_end": rf"(?:at )?{_ROUGHLY}{_TIME} (?:before|from) the end\b{_OF_SCENE}",
    "pair": rf"[<\[(] ?{_NUMBER}(?: ?[,;] ?|{_TO}){_NUMBER} ?[>\])](?: ?(?:s|secs?|seconds)\b)?"
    rf"|(?<![^\n]){_NUMBER},? {_NUMBER}(?=,? [^\W\d])|(?<=, ){_NUMBER}, {_NUMBER}(?![^\n])",
    "vague": rf"(?:for|every|lasting) {_NUMBER}(?:{_TO}| or ){_TIME}",
    "range": rf"between {_MOMENT} (?:and|to|&) {_MOMENT}|(?:(?:starting )?(?:from|at|during|in) |@ ?)?{_MOMENT}{_TO}{_MOMENT}",
    "part": rf"(?:(?:in|for|during|over|throughout|through|at) )?(?:the )?"
    rf"(?:(?:first|opening|last|final|closing) (?:{_TIME}|second\b|minute\b)|(?:first|second|last) half\b){_OF_SCENE}",
    "from": rf"(?:(?:starting|beginning) (?:at|from) |from |since |start ?[:=] ?){_MOMENT}(?: onwards?\b| on(?={_CLAUSE_END}))?"
    rf"|{_TIME} onwards?\b",
    "until": rf"(?:(?:up )?(?:until|till|til) |up to |(?:ending|stopping) at |end ?[:=] ?|before (?={_TIME})|to (?=the end))"
    rf"{_MOMENT}",
    "rest": rf"for the (?:rest|remainder)\b{_OF_SCENE}",
    "at": rf"(?:(?:at|around|near|towards?|in(?= the (?:middle|beginning|end)))[ ]|@ ?){_MOMENT}"
    rf"(?:(?:, ?|,? and | & )(?:{_TIME}{_ITEM_END}|{_NUMBER}(?={_CLAUSE_END}){_ITEM_END}))*(?: in(?={_CLAUSE_END}))?"
    rf"|{_TIME} (?:in(?={_CLAUSE_END})|into {_SCENE})|halfway(?: through(?: {_SCENE}|(?={_CLAUSE_END}))|(?={_CLAUSE_END}))",
    "every": rf"(?:once )?(?:every|each) (?:{_TIME}|(?:second|minute)\b)",
    "whole": rf"(?:(?:throughout|for|during|through|over) (?=the (?:whole|entire|full|duration))|throughout "
    rf"|(?=the (?:whole|entire) )){_SCENE}|(?:throughout|all along|all the way through)\b(?! the\b)|all the (?:time|while)\b",
    "later": rf"{_ROUGHLY}{_TIME} (?:later|afterwards?|after that|after(?={_CLAUSE_END}))\b",
    "after": rf"(?:after|in) {_ROUGHLY}{_TIME}(?! of\b)",
    "gap": rf"{_ROUGHLY}{_TIME}(?= (?:after|before) )",
    "length": rf"(?:for|(?:lasting|lasts|(?:with )?(?:a )?duration)(?: for| of|:)?|over|during) {_ROUGHLY}{_TIME}"
    rf"|{_ROUGHLY}{_TIME}(?:[ -]long\b| of\b)|(?:(?<=\ba )|(?<=\ban )){_TIME}(?= \w)|(?<={_REST} )for {_NUMBER}",
    "lone": _TIME,
}
_PHRASE = re.compile(
    r"(?:(?<!\w)(?=\S)|(?=[<\[(@]))(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()) + ")",
    re.IGNORECASE,
)
_VALUE = re.compile(rf"[{_WITH_UNIT}{_BARE}]|\b(?:{_LANDMARK})\b(?! ?[:=] ?{_NUMBER}| (?:at|from) )", re.IGNORECASE)

_MEASURE = re.compile(
    r" ?(?:[%°]|(?:[ap]\.?m|o'clock|k?hz|db|bpm|rpm|mph|km|kph|fps|percent|degrees|feet|foot|ft|met(?:er|re)s?|miles?|knots"
    r"|times|in the (?:morning|afternoon|evening))\b)",
    re.IGNORECASE,
)
_DISTANCE = re.compile(r" (?:away|from|above|below|up|high|tall|deep|wide|off|behind|ahead|sprint|race|dash)\b", re.IGNORECASE)
_NAMING = re.compile(r"\b(?:the|his|her|their|early|late|mid|some|two|three|strikes?|striking|shows?)[ -]$", re.IGNORECASE)
_DECADE = re.compile(
    r"(?:19|20)\d0s|(?:(?<=\ba )|(?<=\ban ))[7-9]0s"
    r"|[5-9]0s(?:-[5-9]0s)? (?:music|pop|rock|disco|synth|style|arcade|radio|jazz|song)",
    re.I,
)
_PLURAL = re.compile(r" (?:\w+ )?(?:\w+[^\Ws]s|people|men|women|children|geese|sheep|mice)\b", re.IGNORECASE)
_PHRASE_END = re.compile(rf"{_CLAUSE_END}| (?:an?|the)\b", re.IGNORECASE)
_LEADS = re.compile(r"(?:^|[\n.,;!?]|\b(?:then|and)) ?[\[(]?$", re.IGNORECASE)
_NUMBERED_LINE = re.compile(rf"^{_NUMBER}(?:{_TO}|,? ){_NUMBER}", re.MULTILINE)
_UNREADABLE = re.compile(
    rf"(?:^|(?<=[\n(\[<])|\b(?:at|from|for|until|to|and|between) )[-−](?:{_TIME}|{_NUMBER}(?:{_TO}|,|{_CLAUSE_END}))"
    rf"|(?<=[^\W\d] )[-−]{_NUMBER}{_TO}{_NUMBER}"
    r"|\b(?:at|from|for|until|to) (?:nan|inf|infinity)(?: ?s)?\b|\b\d++(?:\.\d++)?e[-+]?\d++ ?s\b"
    rf"|\b(?:at|from|until) (?:(?:frame|bar|beat) {_NUMBER}|{_NUMBER} (?:frames|bars|beats)\b(?! per| a\b))"
    r"|(?<![\d.:])\d++(?:[.:]\d++)++ ?s\b|(?<![\d.:])\d++(?::\d++)++|(?<![\d.])\d{16,}+ ?s\b",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(rf"[-–~](?! )| (?:to|until)(?:{_CLAUSE_END})", re.IGNORECASE)


class Phrase(NamedTuple):
    begin: int
    stop: int
    kind: str  # a key of _PATTERNS
    timings: tuple[Timing, ...]  # several for "at 1, 3 and 5 s"


def find_phrases(text: str) -> list[Phrase]:
    """`text` has single spaces and no control character but the line feed."""
    quantities = {quantity.begin: quantity for quantity in find_quantities(text) if not _is_something_else(text, quantity)}
    masked = _masked(text, quantities)
    for broken in _UNREADABLE.finditer(masked):
        if not _MEASURE.match(text, broken.end()) and not _NAMING.search(_before(text, broken.start())):
            raise _unreadable(text, broken.start(), broken.end())
    is_list = len(_NUMBERED_LINE.findall(masked)) > 1
    matches = list(_PHRASE.finditer(masked))
    phrases = []
    for match in matches:
        kind, (begin, stop) = str(match.lastgroup), match.span()
        found = list(_VALUE.finditer(masked, begin, stop))
        numbers = [quantities[value.start()] for value in found if value.start() in quantities]
        if numbers and not any(number.unit for number in numbers) and not _are_times(text, match, numbers, is_list):
            continue
        if kind == "range" and not numbers and text[begin:stop].lower().startswith("end"):  # end to end
            continue
        if kind == "lone":
            if text[begin:stop].lower() in ("a second", "a minute", "an hour"):  # a second dog, twice a second
                continue
            kind = _kind_of_lone(text, begin, stop, is_only=len(matches) == 1)
        if kind == "vague" or (kind in ("at", "from") and _UNFINISHED.match(masked, stop)):
            raise _unreadable(text, begin, stop)
        if kind == "at" and len(numbers) > 1 and any(not n.unit and "," in text[n.begin : n.stop] for n in numbers):
            raise CuelineError(f"{quoted(text[begin:stop])} could be a list or decimals. Put a space after a list's commas.")
        seconds = _in_seconds(numbers)
        moments = [Moment(next(seconds)) if value.start() in quantities else _LANDMARKS[value[0].casefold()] for value in found]
        phrases.append(Phrase(begin, stop, kind, _timings(kind, text[begin:stop].lower(), moments)))
    return phrases


def _masked(text: str, quantities: dict[int, Quantity]) -> str:
    parts, position = [], 0
    for begin, stop, _, unit in quantities.values():
        parts += [text[position:begin], _WITH_UNIT if unit else _BARE, _REST * (stop - begin - 1)]
        position = stop
    return "".join([*parts, text[position:]])


def _before(text: str, position: int) -> str:
    return text[max(position - 12, 0) : position]


def _is_something_else(text: str, quantity: Quantity) -> bool:
    """Whether it is a measurement, a time of day, a decade, or a name in the plural such as 747s."""
    begin, stop = quantity.begin, quantity.stop
    written = text[begin:stop].lower()
    if _MEASURE.match(text, stop) or _DECADE.match(text, begin) or text.startswith("second time", stop - 6):
        return True
    if written.endswith("m") and _DISTANCE.match(text, stop):
        return True
    could_be_name = ":" in written or (written.endswith("s") and written[:-1].isdecimal() and quantity.value >= 20)
    return could_be_name and bool(_NAMING.search(_before(text, begin))) and not text.startswith(" mark", stop)


def _are_times(text: str, match: re.Match[str], numbers: list[Quantity], is_list: bool) -> bool:
    """Whether numbers with no unit are seconds ("from 8 to 10") or a count ("2-3 dogs")."""
    begin, stop = match.span()
    spelled = text[numbers[0].begin].isalpha()
    if text[begin] in "<[(" or _PHRASE_END.match(text, stop):
        return not spelled or (len(numbers) > 1 and begin < numbers[0].begin)
    if spelled:
        return False
    if any(number.value == 0 or "." in text[number.begin : number.stop] for number in numbers):
        return True
    has_preposition = begin < numbers[0].begin
    if _LEADS.search(_before(text, begin)):
        return has_preposition or is_list or (match.lastgroup == "range" and not _PLURAL.match(text, stop))
    return has_preposition and not _PLURAL.match(text, stop)


def _kind_of_lone(text: str, begin: int, stop: int, is_only: bool) -> str:
    """A time with no word beside it to say whether it is a start or a length."""
    written = text[begin:stop]
    if ":" in written:
        return "at"
    if _LEADS.search(_before(text, begin)) and not re.match(r"[\])]? ?(?:$|[\n.,;])", text[stop : stop + 3]):
        return "length" if re.fullmatch(r".*[ -](?:second|minute|hour)", written) and text[stop] != ":" else "at"
    if is_only and not re.search(r"\b(?:to|by) $", _before(text, begin)):
        return "length"
    raise CuelineError(f'In {_around(text, begin, stop)}, is {written} a start or a length? Put "at" or "for" before it.')


def _in_seconds(numbers: list[Quantity]) -> Iterator[float]:
    """A bare number takes the phrase's last unit, as in "1 to 2 minutes"."""
    unit = next((number.unit for number in reversed(numbers) if number.unit), 1.0)
    return (number.value if number.unit else number.value * unit for number in numbers)


def _timings(kind: str, words: str, moments: list[Moment]) -> tuple[Timing, ...]:
    amount = moments[0].seconds if moments else 60.0 if "minute" in words else 1.0
    match kind:
        case "pair" | "range":
            timing = Timing(start=moments[0], end=moments[1])
        case "at":
            return tuple(Timing(end=END, is_point=True) if at == END else Timing(start=at, is_point=True) for at in moments)
        case "part":
            is_half = not moments and "half" in words
            if "first" in words or "opening" in words:
                timing = Timing(start=START, end=MIDDLE if is_half else Moment(amount), leaves_more=True)
            else:
                timing = Timing(start=MIDDLE if is_half else Moment(-amount, share=1), end=END)
        case "near_end":
            timing = Timing(start=Moment(-amount, share=1), is_point=True)
        case "from":
            timing = Timing(start=moments[0])
        case "until":
            timing = Timing(end=moments[0])
        case "rest":
            timing = Timing(end=END)
        case "whole":
            timing = Timing(start=START, end=END)
        case "every":
            timing = Timing(every=amount)
        case "later" | "after" | "gap":
            timing = Timing(delay=amount)
        case _:
            timing = Timing(length=amount)
    return (timing,)


def _around(text: str, begin: int, stop: int) -> str:
    before = re.split(r"[\n,;]|\. ", text[max(begin - 30, 0) : begin])[-1]
    return quoted(before + text[begin:stop] + re.split(r"[\s,;]", text[stop : stop + 12])[0])


def _unreadable(text: str, begin: int, stop: int) -> CuelineError:
    return CuelineError(f'Cannot read the time in {_around(text, begin, stop)}. Write it like "at 3 s" or "from 2 to 4.5 s".')
