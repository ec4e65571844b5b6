"""Two views teach each other: settings, losses, pseudo-labels, the step and the loop."""
