"""Fetch a file, without waiting long for a host that does not answer, and without asking that host again."""

import io
import json
import os
import sys
import threading
import time
import warnings
from urllib.parse import urlsplit

PATIENCE = 8.0  # seconds without a byte. The data has five hosts, and together they must not cost a minute
_MEMORY = 600  # seconds for which a host that has failed is left alone
_FAILED = "THESIS_FAILED_HOSTS"  # in the environment, so that workers and kernels inherit it
_NO_SUCH_FILE = (403, 404, 410)  # the host itself works

_announced: set[str] = set()


def fetch(url: str) -> bytes:
    """A file's content, or an OSError that names the address and the cause."""
    host = urlsplit(url).netloc
    failed = json.loads(os.environ.get(_FAILED, "{}"))
    when, cause = failed.get(host, (0, ""))
    if time.time() - when < _MEMORY:
        raise OSError(f"{url} was not fetched, since its host failed less than {_MEMORY // 60} minutes ago: {cause}")
    if host not in _announced:
        _announced.add(host)
        print(f"Waiting for data from {host}. THESIS_OFFLINE=1 does without it.", file=sys.stderr, flush=True)
    try:
        return _download(url)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else type(error).__name__
        if status not in _NO_SUCH_FILE:
            os.environ[_FAILED] = json.dumps(failed | {host: (time.time(), cause)})
        raise OSError(f"{url} could not be fetched: {cause}") from error


def _download(url: str) -> bytes:
    """The wait is timed from outside, since a request's own timeout starts anew for each address of its host."""
    with warnings.catch_warnings(action="ignore"):  # in a notebook, it asks for widgets that we do not use
        import pooch  # only here: it is slow to import

    content, errors = io.BytesIO(), list[Exception]()

    def download() -> None:
        try:
            pooch.HTTPDownloader(timeout=2 * PATIENCE)(url, content, None)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=download, daemon=True)
    thread.start()
    received = -1
    while thread.is_alive():
        if content.tell() == received:
            raise TimeoutError
        received = content.tell()
        thread.join(PATIENCE)
    if errors:
        raise errors[0]
    return content.getvalue()
