"""Data paths, and a parser for each format."""
