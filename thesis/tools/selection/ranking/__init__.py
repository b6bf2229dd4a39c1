"""From a model and its terms to the evidence for each column, their order, and how many to keep."""
