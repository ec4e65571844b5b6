"""Classify whole graphs when only a few have labels."""
