"""One file for each format. `data/sources.py` lists them."""
