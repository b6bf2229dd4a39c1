"""Slides 35 and 39: why plain UCT fails, and what the reward estimates and costs."""
