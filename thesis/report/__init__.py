"""How results are shown: sentences, plots and a page. The four public plots take a fitted `FuseSelector`."""

from typing import TYPE_CHECKING

from thesis.common.lazy import lazy_attributes

if TYPE_CHECKING:
    from thesis.report.plots import plot_convergence, plot_ranking, plot_sizes, plot_tree

__all__ = ["plot_convergence", "plot_ranking", "plot_sizes", "plot_tree"]
__getattr__ = lazy_attributes(__name__, dict.fromkeys(__all__, "plots"))  # a fit alone loads no matplotlib
