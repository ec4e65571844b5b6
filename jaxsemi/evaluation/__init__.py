"""Hiding labels, scoring, and choosing settings."""
