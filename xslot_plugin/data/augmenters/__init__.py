"""Changes to training utterances, drawn afresh each epoch."""
