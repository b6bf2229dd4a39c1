"""What the tests of the reader share: a small table, and a short way to read any content."""

import io

import numpy as np
import pandas as pd

from thesis import read_table

_random = np.random.default_rng(0)
SAMPLES = pd.DataFrame(
    {
        "a": _random.normal(50, 9, 40).round(1),
        "b": _random.integers(1, 6, 40).astype(float),
        "y": _random.choice(["sick", "well"], 40),
    }
)
HEADER, _, BODY = SAMPLES.to_csv(index=False, lineterminator="\n").partition("\n")
CSV = f"{HEADER}\n{BODY}"


def saved(tmp_path, content, name="table"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def read(tmp_path, content, target="y", **options):
    """The features with the target beside them, and the notices as one text."""
    X, y, notices, _ = read_table(saved(tmp_path, content), target, **options)
    return X.assign(y=y), " ".join(notices)


def with_column(values, name="v"):
    """SAMPLES as tab-separated text, with the `values` over and over in one column."""
    return SAMPLES.assign(**{name: np.resize(np.array(values, object), len(SAMPLES))}).to_csv(index=False, sep="\t")


def written(write, **options):
    """The bytes that a method such as `to_excel` writes."""
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


def workbook(frame, cells=None, **options):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        frame.to_excel(book, sheet_name="data", **{"index": False} | options)
        for address, value in (cells or {}).items():
            book.sheets["data"][address] = value
    return file.getvalue()


def assert_same(found, expected=SAMPLES):
    def plain(frame):
        frame = frame.reset_index(drop=True)
        text = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
        frame = frame.astype(dict.fromkeys(text, object))
        return frame.assign(**{name: frame[name].where(frame[name].notna(), np.nan) for name in text})

    pd.testing.assert_frame_equal(plain(found), plain(expected), check_dtype=False, check_column_type=False)
