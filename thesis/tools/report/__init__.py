"""How results are shown: tables, plots and a page. `thesis.report` has the public plots.

tables              the rankings and the regions, as they are shown
plots, regions      plots of a fitted selector or constructor, and of a local selector
effects, ranges     plots of the data itself, and the ranges into which they cut a column
drawing             the axes and the labels that all plots share
page, templates/    all of this as one HTML file
"""
