"""How selectors are judged: the SVM, the baselines and peers, splits, error curves and statistical tests."""

from thesis.common.lazy import lazy_attributes

__all__ = ["Judge", "split_rows", "thesis_rankers"]
__getattr__ = lazy_attributes(__name__, {"Judge": "judge", "split_rows": "splits", "thesis_rankers": "rankers"})
