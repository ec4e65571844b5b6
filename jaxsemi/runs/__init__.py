"""What `fit` and `predict` leave on disk."""
