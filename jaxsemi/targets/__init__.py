"""What is predicted. A kind of target owns its encoding, link, metrics and output columns."""
