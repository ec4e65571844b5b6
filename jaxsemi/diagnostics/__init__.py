"""How far to trust a fit, what to label next and which labels look wrong, as plain results."""
