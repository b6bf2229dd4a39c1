"""One claim of the thesis, and our verdict on it."""

from typing import NamedTuple

REPRODUCED, PARTLY, NOT_REPRODUCED, UNTESTABLE = "reproduced", "partly", "not reproduced", "cannot be tested"


class Claim(NamedTuple):
    id: str  # also the stem of its file in figures/
    slide: int
    claim: str
    ours: str  # our figure, with its interval
    verdict: str
    rule: str  # how the verdict follows from the figure

    def _repr_markdown_(self) -> str:
        return (
            f"**Verdict: {self.verdict}.** Slide {self.slide} claims: {self.claim}\n\n"
            f"Ours: {self.ours}\n\n*Rule: {self.rule}*"
        )

    def __repr__(self) -> str:
        return f"{self.id}: {self.verdict}. {self.ours}"


def verdict(*conditions: object) -> str:
    """Reproduced if every condition holds, partly if some do."""
    return REPRODUCED if all(conditions) else PARTLY if any(conditions) else NOT_REPRODUCED
