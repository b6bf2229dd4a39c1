"""Runs any study, and knows none in particular.

study, profiles, run, update            a plan of units, its scale, and the run that brings its rows up to date
store, origin, workers, checks          rows on disk, where they came from, who computes them, and their samples
forecast                                how long a run expects to take
fingerprint, definitions, live, edits   which rows today's code would still compute
notebook, parameters, drawn             what a notebook uses: `Chapter`, its parameters, and a figure's summary
execute, kernels, sweeps, readme        running the notebooks, once or over a grid, and the pages written from them
"""

from thesis.common.lazy import lazy_attributes

__all__ = ["Chapter", "Knob", "Run", "Study", "read_parameters"]
__getattr__ = lazy_attributes(
    __name__,
    {"Chapter": "notebook", "Knob": "profiles", "Run": "run", "Study": "study", "read_parameters": "parameters"},
)
