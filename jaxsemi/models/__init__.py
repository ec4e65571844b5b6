"""The views: a batch in, one embedding for each graph out."""
