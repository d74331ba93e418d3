"""The one normaliser of language codes."""

import unicodedata
from collections.abc import Collection
from functools import lru_cache

LANGUAGE_CODE = r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*"


@lru_cache
def normalize_language(code: str | None) -> str | None:
    """Normalises a code: `ES` and `es_XX` give `es`, `es_mx` gives `es-MX`, and a blank None."""
    primary, *subtags = (
        unicodedata.normalize("NFKC", code or "").strip().lower().replace("_", "-").split("-")
    )
    # XX stands for "no region" in Facebook's data sets.
    cased = [tag.title() if len(tag) == 4 else tag.upper() for tag in subtags if tag != "xx"]
    return "-".join([primary, *cased]) if primary else None


@lru_cache
def primary_language(code: str | None) -> str | None:
    """Drops a code's region, as public data sets say `th_TH` where they mean the language."""
    return (normalize_language(code) or "").partition("-")[0] or None


def closest_language(language: str | None, known: Collection[str]) -> str | None:
    """Finds the known variety of `language` that shares most of its code, if there is one."""
    if language is None or language in known:
        return language
    wanted = set(language.split("-"))

    def closeness(code: str) -> tuple[int, int]:
        subtags = set(code.split("-"))
        return len(subtags & wanted), -len(subtags - wanted)

    primary = primary_language(language)
    varieties = sorted(code for code in known if primary_language(code) == primary)
    return max(varieties, key=closeness, default=None)
