"""How the work is cut, and what fits."""
