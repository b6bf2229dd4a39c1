"""Run a fit so that Ctrl-C ends its search early, and still leaves a whole result."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from thesis.tools.core.budget import Budget
from thesis.tools.core.threads import thread_pool

_POLL_SECONDS = 0.2  # on some systems, Ctrl-C cannot break into a wait that has no timeout

Result = TypeVar("Result")


def run_interruptibly(work: Callable[[], Result], budget: Budget) -> Result:
    """Do the work on another thread, so that Ctrl-C lands on this one and never inside an update.

    Ctrl-C ends the `budget`. The work then finishes with what it has found, and only after that does the
    `KeyboardInterrupt` reach the caller. So the work must itself store whatever should outlive the interrupt.
    """
    with thread_pool(1) as worker:  # leaving this block waits for the work
        try:
            running = worker.submit(work)
            while not running.done():
                wait([running], timeout=_POLL_SECONDS)
        finally:
            budget.interrupt()
    return running.result()
