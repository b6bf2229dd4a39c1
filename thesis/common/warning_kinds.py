"""The warnings that our estimators give."""


class ChanceWarning(UserWarning):
    """Nothing that was found predicts the target better than a search through noise would."""


class SelectionWarning(UserWarning):
    """Something in the data may mislead the selection: a tiny class, dependent rows, an identifier, a leak."""
