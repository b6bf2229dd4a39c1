"""All that is known of what earlier releases stored: their pickles, and their saved features.

| pickles | written by | what changed with the next format                                       |
| ------- | ---------- | ----------------------------------------------------------------------- |
| 0       | db1ea30    | the selector's scores by size are held out, and its state has new parts |
| 1       | 0e197fa    | estimators hold plain data, and no internal class                       |
| 4       | 956d62c    | classes go by their public names, and a column's type is one record     |
| 5       | no release | a bag machine has fences for wild values, and holds no Gram matrix      |
| 6       | no release | a record counts only if it is known to be earlier than the cut-off      |
| 7       | today      |                                                                         |

`RelatedTables` stored no format until 5, and so counts as format 0, though 956d62c wrote it.

Saved features of format 1 are those of pickles of format 4. The result store needs no migration: a line of its
format 1 is one of format 2 without its origin.

The import hook of `thesis.common.pickling` loads this file while Python is seeking a module. So each function imports
what it needs of the package, and the file itself imports none of it.
"""

from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

State = dict[str, Any]  # the attributes of a pickled object

_GONE = f"{__name__}:OldObject"

# Each module that an old pickle can name and that no longer exists, with its classes and where they are now.
_OLD_MODULES: dict[str, dict[str, str]] = {
    # db1ea30
    "thesis.fuse.guide": {"Guide": _GONE},
    "thesis.fuse.prepare": {"Prepared": _GONE},
    "thesis.fuse.problem": {"Problem": _GONE},
    "thesis.fuse.selector": {"FuseSelector": "thesis:FuseSelector"},
    "thesis.fuse.settings": {"Settings": _GONE},
    "thesis.fuse.team": {"Parts": _GONE, "Team": _GONE},
    # 0e197fa
    "thesis.construction.queries": {"Condition": _GONE, "Prototype": _GONE, "Query": _GONE},
    "thesis.construction.tables": {"Layout": _GONE, "RelatedTables": "thesis.construction:RelatedTables"},
    "thesis.fuse.any_reward": {"SearchResult": "thesis.search.api:SearchResult"},
    "thesis.selection.ensemble": {"Ensemble": _GONE},
    "thesis.selection.explanation": {"Explanation": f"{__name__}:ExplanationWithoutScores"},
    "thesis.selection.guide": {"Assessment": _GONE, "Guide": _GONE},
    "thesis.selection.guided": {"GuidedSearch": _GONE, "Options": _GONE, "SmoothReward": _GONE},
    "thesis.selection.problem": {"Problem": _GONE},
    "thesis.selection.tree_search": {"Outline": _GONE, "TreeSearch": _GONE},
    # 956d62c
    "thesis.construction.estimator": {"FuseConstructor": "thesis:FuseConstructor"},
    "thesis.construction.evidence": {"Evidence": "thesis.construction:Evidence"},
    "thesis.construction.keys": {"Join": _GONE},
    "thesis.construction.layout": {"Layout": _GONE, "Link": _GONE},
    "thesis.construction.relations": {"RelatedTables": "thesis.construction:RelatedTables"},
    "thesis.core.schema": {"ColumnType": _GONE},
    "thesis.local.estimator": {"LocalSelector": "thesis:LocalSelector"},
    "thesis.selection.estimator": {"FuseSelector": "thesis:FuseSelector"},
    "thesis.selection.explain.explanation": {"Explanation": "thesis:Explanation"},
    # the packages above those
    "thesis.core": {},
    "thesis.local": {},
    "thesis.selection": {},
    "thesis.selection.explain": {},
}

_NOT_HELD_OUT = (
    "This selector comes from an early release, whose search chose its subsets on the rows that scored them. "
    "Its scores by size are too high. Fit it again for held-out ones."
)


class _OldModuleLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        for name, home in _OLD_MODULES[module.__name__].items():
            setattr(module, name, resolve_name(home))
        # Its pickles go on to name a class that was renamed within a module that still exists.
        if module.__name__ == "thesis.fuse.selector":
            rave = import_module("thesis.fuse.rave")
            vars(rave)["Global"] = rave.GlobalRave


def old_module(name: str) -> ModuleSpec | None:
    """How to import a module that only old pickles name; None for any other."""
    if name not in _OLD_MODULES:
        return None
    return ModuleSpec(name, _OldModuleLoader(), is_package=True)


class OldObject(tuple[Any, ...]):
    """Stands for a class that is gone: a named tuple with its fields by position, or an object with its attributes."""

    def __new__(cls, *fields: Any) -> Any:
        return super().__new__(cls, fields)


class ExplanationWithoutScores:
    """Unpickles as today's `Explanation`, with no score to quote."""

    def __new__(cls) -> Any:
        import pandas as pd

        from thesis.tools.selection.explain.explanation import Explanation

        explanation = object.__new__(Explanation)
        vars(explanation)["scores"] = pd.DataFrame(columns=["measure", "score", "low", "high"])
        return explanation


def upgrade(unpickled: Any, state: State, version: int) -> None:
    """Bring an object's pickled attributes, in place, from their format to today's."""
    from thesis.tools.construction.relations import RelatedTables

    if not isinstance(unpickled, RelatedTables):
        _upgrade_estimator(unpickled, state, version)
        return
    if version == 0:  # these stored no number until format 5
        _upgrade_related_tables(state)
    if version < 7 and state["layout"]["same_day"]:  # that was also the default, and so is not the user's word
        state["layout"]["same_day"] = None


def _upgrade_estimator(estimator: Any, state: State, version: int) -> None:
    from thesis.bags.machine import BagMachine
    from thesis.tools.construction.estimator import FuseConstructor
    from thesis.tools.local.estimator import LocalSelector
    from thesis.tools.selection.estimator import FuseSelector

    if version < 4:
        for name, default in type(estimator)().get_params(deep=False).items():
            state.setdefault(name, default)  # a new parameter's default is the old behaviour
    if isinstance(estimator, FuseSelector) and "_state" in state:
        _upgrade_selector(state, version)
    if isinstance(estimator, FuseConstructor) and "features_" in state:
        _upgrade_constructor(state, version)
    if isinstance(estimator, BagMachine) and "kernel_" in state:
        _upgrade_bag_machine(state, version)
    if isinstance(estimator, LocalSelector) and "_leaves" in state and version < 6:
        state["_leaves"] = [_leaf_with_level_names(leaf) for leaf in state["_leaves"]]


def _leaf_with_level_names(leaf: State) -> State:
    """Before format 6, a region's rules and model knew a level by its text as it stood, and no level had an effect."""
    from thesis.common.schema import CATEGORY, level_name

    path = []
    for (column, column_type, threshold, levels, missing_left), left in leaf["path"]:
        path.append(((column, column_type, threshold, tuple(map(level_name, levels)), missing_left), left))
    readers = []
    for reader in leaf["model"]["readers"]:
        if reader[0] == CATEGORY:
            kind, levels, frequent = reader
            reader = (kind, levels, [level_name(level) for level in frequent], [])
        readers.append(reader)
    return leaf | {"path": path, "model": leaf["model"] | {"readers": readers}}


def _upgrade_bag_machine(state: State, version: int) -> None:
    from thesis.bags.scaling import no_fences

    if version < 2:
        state["kernel_"] = state["kernel_"].as_plain_data()
    if version < 6:
        state["kernel_"].pop("gram", None)
        state["fences_"] = no_fences(state["n_features_in_"])


def upgrade_saved_features(saved: State, version: int) -> None:
    """Bring the content of a file of `thesis construct --save`, in place, from its format to today's."""
    if version < 2:
        _one_record_for_each_column(saved["features"])
        saved["plan"]["foreign_keys"] = saved["plan"].pop("own")
    if version < 3:
        _without_full_records(saved)
        saved["plan"]["exact"] = []


def _without_full_records(saved: State) -> None:
    """Before format 3, a record did not say all of how numbers and dates were written, so they are read afresh.

    A level such as NA was one unless the record called it missing, and years of two digits began in 1930.
    """
    from thesis.common.compact_dates import FIRST_YEAR
    from thesis.tables.values.numerals import NO_TEXT
    from thesis.tools.construction.layout import MAIN, full_name

    has_related_files = bool(saved["plan"]["foreign_keys"])
    reread = []
    for table, columns in saved["features"]["types"].items():
        for name, record in columns.items():
            if record["kind"] == "category":
                record["spellings"] = [(word, word) for word in sorted(NO_TEXT - set(record.get("missing", ())))]
            else:
                reread.append(full_name(table if has_related_files else MAIN, name))
    saved["reading"] |= {"reread": reread, "first_year": FIRST_YEAR, "keep_lines": None}


def _upgrade_related_tables(state: State) -> None:
    """It stored its joins beside its arguments. Only the arguments and the rows are kept."""
    if "_frames" not in state:  # 0e197fa, where every table pointed to the main one
        key, foreign_keys, cutoff, times, dated = state["layout"]
        links = {table: ("", key, foreign_key, False) for table, foreign_key in foreign_keys.items()}
        state["layout"] = (key, links, cutoff, times, dated, True)
        state["_frames"] = {"": state["main"], **state["related"]}
        state["_rows"] = list(range(len(state["main"])))
        state["timeless"] = []
    fields = ("key", "links", "cutoff", "times", "dated", "same_day")
    layout = dict(zip(fields, state["layout"], strict=True))
    ours = {"main", "related", "layout", "timeless", "_frames", "_rows", "_types", "_joins"}
    ours |= {"_cutoffs", "_key_codes", "_record_times"}
    kept = {
        "attributes": {name: value for name, value in state.items() if name not in ours},  # a subclass's
        "frames": state["_frames"],
        "layout": layout,
        "timeless": state["timeless"],
        "types": {table: {} for table in state["_frames"]},
        "rows": state["_rows"],
    }
    state.clear()
    state.update(kept)


def _upgrade_selector(state: State, version: int) -> None:
    from thesis.tools.selection import checkpoints

    if version == 0:
        _selector_of_format_0(state)
    if version == 1:
        _selector_of_format_1(state)
    if version < 2:
        state["_labels"] = []
    terms = state.pop("_terms", [])
    is_published = state["beats_chance_"] is None
    if version < 4 and not is_published:  # its trees had another reward, so they are grown anew
        search = checkpoints.new_state(state["_state"]["seed"])
        search["iterations"] = int(state["history_"].iteration.iloc[-1])
        search["found"] = terms
        state["_state"] = search
    were_held_out = state.pop("_held_out", version > 0)
    if not were_held_out and not state["size_scores_"].empty:
        state["notices_"].append(_NOT_HELD_OUT)
        state["size_scores_"].attrs["caption"] = _NOT_HELD_OUT


def _selector_of_format_0(state: State) -> None:
    from thesis.tools.selection import checkpoints

    checksum, settings, included = state["_identity"]
    # The settings are by position. The first six are still the first constants of a search.
    random_size = settings[7]
    is_published = not settings[8]
    untried = 1.0  # an untried arm counted as tried once
    constants = (*settings[:6], random_size, untried, is_published, state["k"], state["m"])
    state["_identity"] = {"data": checksum, "constants": constants, "include": included}
    state["_fingerprint"] = partial(fingerprint_of_format_0, checksum)

    search = state["_state"]
    state["_state"] = checkpoints.new_state(0)
    if is_published:
        parts = vars(search)
        tree = {
            "tree": parts["tree"]._asdict(),
            "g_rave": parts["rave"]._asdict(),
            "rng": parts["rng"],
            "rows": parts["deck"],
        }
        state["_state"]["trees"] = [tree]
    problem = search.problem if is_published else search.data[0]
    is_regression = problem[9]
    state["task_"] = "regression" if is_regression else "classification"
    state["notices_"] = []


def fingerprint_of_format_0(stored: str, data: list[Any]) -> str:
    """That format hashed with pickle's default protocol, which rose from 4 to 5 in Python 3.14."""
    from thesis.tools.selection.fingerprint import fingerprint

    return stored if fingerprint(data, protocol=5) == stored else fingerprint(data)


def _selector_of_format_1(state: State) -> None:
    from thesis.tools.selection import checkpoints

    checksum, parameters, *others, included = state["_identity"]
    state["_identity"] = {"data": checksum, "constants": (*parameters, *others), "include": included}
    search = state["_state"]
    if hasattr(search, "ensemble"):
        state["_state"] = checkpoints.new_state(search.seed)
    else:  # the published search
        state["_state"] = checkpoints.new_state(0) | {"trees": [checkpoints.saved(search)]}


def _upgrade_constructor(state: State, version: int) -> None:
    if "_queries" in state:
        state["_features"] = _features_of_format_1(state)
    if version < 4:
        _joins_as_a_tree(state["_features"])
    if version < 5:
        _one_record_for_each_column(state["_features"])


def _features_of_format_1(state: State) -> State:
    queries = {name: _as_plain_data(query) for name, query in state.pop("_queries").items()}
    types = {}
    for table, kinds in state.pop("_kinds").items():
        types[table] = {name: (kind, ()) for name, kind in kinds.items()}
    fields = ("key", "foreign_keys", "cutoff", "times", "dated")
    layout = dict(zip(fields, state.pop("_layout"), strict=False))
    return {"queries": queries, "types": types, "layout": layout}


def _as_plain_data(value: Any) -> Any:
    """A query of format 1, or a part of one."""
    if isinstance(value, OldObject):
        return {name: _as_plain_data(field) for name, field in vars(value).items()}
    if isinstance(value, tuple):
        return tuple(map(_as_plain_data, value))
    return value


def _joins_as_a_tree(features: State) -> None:
    """Before format 4, every related table pointed to the main one, and a float32 was compared as it is stored."""
    layout = features["layout"]
    foreign_keys = layout.pop("foreign_keys")
    layout["links"] = {table: ("", layout["key"], key, False) for table, key in foreign_keys.items()}
    for types in features["types"].values():
        for name, (kind, _) in types.items():
            if kind == "number":
                types[name] = ("stored number", ())
    layout["same_day"] = True
    features["forms"] = {}


def _one_record_for_each_column(features: State) -> None:
    """Before format 5, a column had a kind and levels under each table that read it, and a form apart.

    The cut-off had only a form, and a look-up table had no entry of its own.
    """
    from thesis.tools.construction.layout import MAIN, layout_from

    layout = layout_from(**features["layout"])
    types: State = {table: {} for table in (MAIN, *layout.links)}
    for table, columns in features["types"].items():
        for name, (kind, levels) in columns.items():
            source, stored_name = layout.source(table, name)
            # Only an ordered category had true levels. In any other they were the text that means missing.
            field = "levels" if kind == "ordered" else "missing"
            types[source][stored_name] = {"kind": kind, field: tuple(levels)}
    if layout.cutoff is not None:
        types[MAIN][layout.cutoff] = {"kind": "date" if layout.dated else "number"}

    for table, forms in features.pop("forms").items():
        for name, form in forms.items():
            if name in types[table]:  # a key had a form too, which nothing read
                types[table][name] |= {"zone": "UTC"} if form == "zoned" else {"notation": form}
    features["types"] = types
