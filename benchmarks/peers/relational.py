"""Featuretools and Khiops, run by another Python, since Featuretools needs an older pandas than the lock file's.

The variable THESIS_PEERS_PYTHON names that Python. It runs this file as a script, and tables cross as Parquet
files, so the file imports nothing of this package.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

VARIABLE = "THESIS_PEERS_PYTHON"
_MOST_VALUES = 5  # of a category, as Featuretools takes by default
_WIDEST = 50  # columns: with more, every mean and sum under every condition would make over 20,000 features
Tables = dict[str, pd.DataFrame]


def available(peer: str) -> bool:
    """Whether "featuretools" or "khiops" can be run."""
    return bool(os.environ.get(VARIABLE)) or importlib.util.find_spec(peer) is not None


def run(peer: str, main: pd.DataFrame, related: Tables, **options: Any) -> tuple[pd.DataFrame, float]:
    """What the function of this name returns for tables joined by "id", and the seconds that it took."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table, frame in {"main": main, **related}.items():
            frame.to_parquet(folder / f"{table}.parquet", index=False)
        (folder / "job.json").write_text(json.dumps({"peer": peer, "related": list(related), "options": options}))
        python = os.environ.get(VARIABLE) or sys.executable
        path = os.pathsep.join([str(Path(python).parent), os.environ.get("PATH", "")])  # Khiops's programs lie there
        environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run([python, "-I", __file__, name], env=environment, capture_output=True, text=True)
        if done.returncode:
            raise OSError(f"{peer} failed under {python}:\n{done.stderr[-2000:]}")
        return pd.read_parquet(folder / "answer.parquet"), float((folder / "seconds").read_text())


def featuretools(main: pd.DataFrame, related: Tables, train: list[int]) -> pd.DataFrame:
    """Deep feature synthesis with its default primitives, as numbers. It learns nothing from labels.

    Given some `train` rows, it adds counts, means and sums under conditions: a category has one of the values that are
    frequent in those rows, or a number lies in one of their quartiles. A wide table gets only the counts.
    """
    import featuretools as ft

    def types(frame: pd.DataFrame) -> dict[str, str]:
        numeric = frame.select_dtypes("number").columns
        return {name: "Double" if name in numeric else "Categorical" for name in frame if name != "id"}

    entities = ft.EntitySet().add_dataframe(main, "main", index="id", logical_types=types(main))
    for name, frame in related.items():
        known, frame = frame["id"].isin(main["id"].iloc[train]), frame.copy()
        for column in frame.drop(columns="id").select_dtypes("number") if train else ():
            edges = np.unique(frame[column][known].quantile([0.25, 0.5, 0.75]))
            frame[f"{column} quartile"] = np.searchsorted(edges, frame[column]).astype(str)
        entities.add_dataframe(frame.copy(), name, index="record", make_index=True, logical_types=types(frame))
        entities.add_relationship("main", "id", name, "id")
        categories = [column for column, kind in types(frame).items() if kind == "Categorical" and train]
        frequent = {column: frame[column][known].value_counts().index[:_MOST_VALUES].tolist() for column in categories}
        if frequent:
            entities.add_interesting_values(dataframe_name=name, values=frequent)
    narrow = max(frame.shape[1] for frame in related.values()) <= _WIDEST
    options = {"where_primitives": ["count", "mean", "sum"] if narrow else ["count"]} if train else {}
    definitions = ft.dfs(entityset=entities, target_dataframe_name="main", features_only=True, **options)
    wanted = [
        one for one in definitions if not any(base.get_name().endswith(" quartile") for base in one.base_features)
    ]
    matrix = ft.calculate_feature_matrix(wanted, entities).loc[main["id"]]
    return pd.get_dummies(pd.DataFrame(matrix)).astype("float32").reset_index(drop=True)


def khiops(main: pd.DataFrame, related: Tables, y: list[Any], tests: list[list[int]]) -> pd.DataFrame:
    """Khiops's own classifier at its defaults, on one core: for each list of test rows, it learns from the others."""
    from khiops.sklearn import KhiopsClassifier

    def part(rows: np.ndarray) -> dict[str, Any]:
        keys = main["id"].iloc[rows]
        tables = {name: (frame[frame["id"].isin(keys)], ["id"]) for name, frame in related.items()}
        return {"main_table": (main.iloc[rows], ["id"]), "additional_data_tables": tables}

    main = main.assign(constant=0)  # Khiops refuses a main table that holds only its key
    labels, answers = np.array(y), []
    for fold, test in enumerate(tests):
        train = np.setdiff1d(np.arange(len(main)), test)
        model = KhiopsClassifier(n_cores=1).fit(part(train), labels[train])
        used = model.model_report_.modeling_report.get_snb_predictor()
        error = np.mean(model.predict(part(np.array(test))).ravel() != labels[test])
        answers.append({"fold": fold, "error": error, "features": used.variable_number if used else 0})
    return pd.DataFrame(answers)


def _serve(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    main = pd.read_parquet(folder / "main.parquet")
    related = {name: pd.read_parquet(folder / f"{name}.parquet") for name in job["related"]}
    importlib.import_module(job["peer"])  # off the clock
    peer: Any = {"featuretools": featuretools, "khiops": khiops}[job["peer"]]
    started = time.perf_counter()
    answer = peer(main, related, **job["options"])
    (folder / "seconds").write_text(str(time.perf_counter() - started))
    answer.to_parquet(folder / "answer.parquet")


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
