"""Looks up the characters of a word."""

from collections.abc import Mapping


def character_ids(word: str, known: Mapping[str, int], unknown: int, width: int) -> list[int]:
    """Gives `width` ids, padded with zeros. A longer word keeps its start and its end."""
    if len(word) > width:
        tail = width // 3
        word = word[: width - tail] + word[len(word) - tail :]
    return [known.get(character, unknown) for character in word] + [0] * (width - len(word))
