"""One file for each feature block. `structure/collection.py` lists them."""
