"""Many ways to ask for each sound, so that the model learns the meaning and not one phrase."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from random import Random

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_CHOICE = re.compile(r"\{([^{}]*)\}")
_ARTICLE = re.compile(r"^(an?|the) ")


def is_one_shot(label: str) -> bool:
    return label in _TABLE["one_shots"]


def describe(label: str, caption: str, draw: Random) -> str:
    """One wording of a recording: its own caption, its label, or a phrase from the table."""
    if _is_kept_apart(caption):
        return caption
    patterns = _TABLE["wordings"].get(label, [caption])
    return _varied(draw.choices([caption, label, draw.choice(patterns)], [34, 8, 58])[0], draw)


def can_repeat(label: str, caption: str) -> bool:
    return label in _TABLE["repeated"] and not _is_kept_apart(caption)


def describe_repeated(label: str, draw: Random) -> str:
    return _varied(draw.choice(_TABLE["repeated"][label]), draw)


def _is_kept_apart(caption: str) -> bool:
    return any(words in caption for words in _TABLE["kept_apart"])


def _varied(pattern: str, draw: Random) -> str:
    text = _fill(pattern, draw)
    if draw.random() < 0.25:
        text = _ARTICLE.sub(draw.choice(["", "", "the "]), text)
    if draw.random() < 0.2:
        text = _fill(draw.choice(_TABLE["frames"]), draw).replace("@", text)
    return text


def samples(label: str) -> set[str]:
    """A fixed spread of a label's wordings, for the model's card."""
    draw = Random(label)
    return {
        _fill(pattern, draw) for table in ("wordings", "repeated") for pattern in _TABLE[table].get(label, []) for _ in range(12)
    }


def together(texts: list[str], draw: Random) -> str:
    first, *rest = draw.sample(texts, len(texts))
    if len(rest) > 1:
        return f"{', '.join([first, *rest[:-1]])} and {rest[-1]}"
    return first + "".join(draw.choice([" and ", " and ", " while ", " while ", " with ", ", "]) + text for text in rest)


def in_turn(texts: list[str], draw: Random) -> str:
    return draw.choice([", then ", ", then ", " followed by ", " and then "]).join(texts)


def silence(draw: Random) -> str:
    return draw.choice(["silence", "silence", "silence", "quiet", "no sound"])


def _fill(pattern: str, draw: Random) -> str:
    return " ".join(_CHOICE.sub(lambda match: draw.choice(match[1].split("|")), pattern).split())
