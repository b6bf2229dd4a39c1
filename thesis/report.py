"""Plots, tables and claims. The four public plots take a fitted `FuseSelector`."""

from thesis.selection.plots import plot_convergence, plot_ranking, plot_sizes, plot_tree

__all__ = ["plot_convergence", "plot_ranking", "plot_sizes", "plot_tree"]
