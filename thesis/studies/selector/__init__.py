"""FuseSelector on its own: whether its answers hold, and what each of its parts buys."""

from thesis.runner.study import Study

STUDIES: list[Study] = []
