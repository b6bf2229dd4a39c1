"""Shared by tests/ and nbval: nothing is downloaded, and nothing is written to figures/."""

import os
import tempfile

import pytest
from hypothesis import settings

_scratch = tempfile.TemporaryDirectory()
os.environ.update(THESIS_OFFLINE="1", THESIS_OUTPUT=_scratch.name)
os.environ.pop("THESIS_EDITED", None)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):  # an nbval notebook: progress and warnings are not results
        collector.skip_compare += ("stderr",)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Three things that nbval leaves to us, for each cell of a notebook."""
    if not hasattr(item, "test_outputs"):
        return (yield)
    try:
        yield
    except Exception:
        for output in item.test_outputs or []:
            if output.get("metadata", {}).get("skipped"):  # it lacks its data, so it cannot give its stored output
                pytest.skip(output["data"]["text/markdown"])
        raise
    if item.cell.execution_count is None and item.cell.source.strip():
        item.raise_cell_error("This cell has no stored output to compare with. Run `make figures`.")
    question = "assert get_ipython().last_execution_succeeded"
    if item.parent.kernel.kc.execute(question, silent=True, reply=True, timeout=60)["content"]["status"] != "ok":
        item.raise_cell_error("This cell stopped before its end, as at an unknown magic.")
