"""How selectors are judged: the SVM, the baselines and peers, splits, error curves and statistical tests."""
