"""How results are shown: sentences, plots and a page. `thesis.report` has the public plots."""
