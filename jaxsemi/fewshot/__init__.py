"""Few-shot learning: new classes from a few examples, by their nearest prototype."""
