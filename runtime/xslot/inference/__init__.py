"""From a request to a prediction, and from that to JSON."""
