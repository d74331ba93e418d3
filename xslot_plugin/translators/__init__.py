"""What fills a table of translations: a local model, or a chat endpoint."""
