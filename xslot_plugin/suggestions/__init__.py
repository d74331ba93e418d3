"""What is most worth a person's time: rows to label, and labels to check."""
