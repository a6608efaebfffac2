"""Bytes to text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """By the byte-order mark, else as UTF-8, else as Windows saves "ANSI"."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "" if data else ""
