"""Small helpers that know nothing of the thesis: safe writes, spelling hints, lazy imports and the plot style."""
