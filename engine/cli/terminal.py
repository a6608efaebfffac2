"""Showing text that came from a file."""

import sys


def printable(text: str) -> str:
    """It must not reach the terminal as control codes, nor in letters that the terminal cannot show."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
