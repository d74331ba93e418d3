"""Alignment, dictionaries and teachers: what carries labels into another language."""
