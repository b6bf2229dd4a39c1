"""Plots of a fitted selector. The code is in `thesis.tools.report`."""

from thesis.tools.report.plots import plot_convergence, plot_ranking, plot_sizes, plot_tree
from thesis.tools.report.regions import plot_costs, plot_regions

__all__ = ["plot_convergence", "plot_costs", "plot_ranking", "plot_regions", "plot_sizes", "plot_tree"]
