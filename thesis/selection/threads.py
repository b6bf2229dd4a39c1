"""Keep the libraries' own threads out of the way: a fit shares out its work itself, and theirs would only spin."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit."""
    return ThreadpoolController()


def one_thread(library: str) -> AbstractContextManager[object]:
    """For "blas", in the whole process; for "openmp", in the calling thread."""
    return _controller().select(user_api=library).limit(limits=1)
