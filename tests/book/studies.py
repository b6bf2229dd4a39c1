"""Small studies for the runner's tests. Workers import them from here."""

import os
import signal
import time
from pathlib import Path

from thesis.runner.profiles import Knob
from thesis.runner.study import Study


def plan(scale):
    return [{"number": number} for number in range(Knob("splits", 50, 2)(scale))]


def compute(unit, seed):
    """With KILL_AT set, the first process to reach that unit dies in it."""
    if os.environ.get("KILL_AT") == str(unit["number"]) and not Path(os.environ["KILLED"]).exists():
        Path(os.environ["KILLED"]).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.01)
    return [{"value": seed, "seconds": time.time()}]


TOY = Study("toy", 1, plan, compute, mode="threads")
