"""Tokens, spans, languages and utterances."""
