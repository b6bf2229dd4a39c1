"""What a machine may lack: data, and other selectors' packages and programs."""

from importlib import import_module
from types import ModuleType


class UnavailableError(OSError):
    """Something that a computation needs is not on this machine."""


def imported(package: str) -> ModuleType:
    """A peer's package. It may be missing, or fail to load, as LightGBM does on a Mac without libomp."""
    try:
        return import_module(package)
    except (ImportError, OSError) as error:
        raise UnavailableError(f"The package {package} cannot be loaded: {str(error).strip()[:200]}") from error
