"""Word, character, subword and gazetteer lookups."""
