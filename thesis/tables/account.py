"""Which columns are no features, and the account of how each column was read."""

from collections import defaultdict
from enum import Enum

import pandas as pd

from thesis.tables.errors import listed
from thesis.tables.request import DOUBTS, ReadRequest, Remark
from thesis.tables.roles import Roles
from thesis.tables.summary import Summary

_FEW_CODES = 20  # an identifier with more values may name subjects, which a model would learn by heart
_EXAMPLES = 3  # columns that a notice gives with an example each
_NAMES_SHOWN = 8  # in a notice of the columns that were set aside


class Reason(Enum):
    """Why a column is set aside: the note on one column, and the words for a notice about several, if it has one."""

    IGNORED = "ignored", None
    IDENTIFIER = "identifier", "identifiers"
    EMPTY = "empty", "empty"
    MARGIN = "unnamed and mostly empty", "notes in the margin"
    PEDIGREE = "not a SNP", "not SNPs"
    NOTE = "a note on the sample", "notes on the samples"
    LABELS = "a further column of the labels", "further columns of the labels"
    DOUBTFUL = "", None  # its remark says why

    def __init__(self, note: str, plural: str | None) -> None:
        self.note = note
        self.plural = plural


def _is_shared(identifier: Summary, request: ReadRequest) -> bool:
    """Whether an identifier names things that many rows share, such as districts, and so is a category."""
    if request.records:  # it may be a key or a label, or show that records repeat. The constructor decides
        return True
    return identifier.distinct <= _FEW_CODES and identifier.distinct**2 <= identifier.present


def _reason_in_values(name: str, summary: Summary, roles: Roles, request: ReadRequest) -> Reason | None:
    """Why a column's values make it no feature, if they do."""
    if not summary.present:
        return Reason.EMPTY if request.remarks.get(name, {}).keys().isdisjoint(DOUBTS) else Reason.DOUBTFUL
    if name.startswith("unnamed ") and summary.missing > summary.present:
        return Reason.MARGIN
    if summary.identifies and name not in roles.numeric and not _is_shared(summary, request):
        return Reason.IDENTIFIER
    return None


def set_aside(
    summaries: dict[str, Summary], roles: Roles, ruled_out: dict[str, Reason], request: ReadRequest
) -> dict[str, Reason]:
    """The columns that are no features. `ruled_out` has those that the layout of the files rules out."""
    reasons = {}
    for name, summary in summaries.items():
        if name == roles.target or name in roles.keep or name in request.types:
            continue
        if name in ruled_out:
            reasons[name] = ruled_out[name]
        elif name in roles.ignore:
            reasons[name] = Reason.IGNORED
        elif name not in roles.categorical:
            reason = _reason_in_values(name, summary, roles, request)
            if reason is not None:
                reasons[name] = reason
    return reasons


def shared_identifiers(
    summaries: dict[str, Summary], roles: Roles, aside: dict[str, Reason], request: ReadRequest
) -> list[str]:
    """The features whose numbers name things that many rows share, and which should become categories."""
    spared = {roles.target, *aside, *roles.numeric, *request.types}
    names = []
    for name, summary in summaries.items():
        if summary.identifies and summary.type == "number" and name not in spared and _is_shared(summary, request):
            names.append(name)
    return names


def _remarks_on(name: str, summary: Summary, request: ReadRequest) -> dict[Remark, str]:
    """What was assumed about a column, each with an example."""
    remarks = request.remarks.get(name, {})
    if summary.alike:
        return remarks | {Remark.ALIKE: summary.alike}
    return remarks


def _remark_notice(remark: Remark, examples: dict[str, str]) -> str:
    """`examples` has one for each column that the remark is about."""
    names = list(examples)
    columns = [f"{name!r} ({examples[name]})" for name in names[:_EXAMPLES]]
    if len(names) > _EXAMPLES:
        columns.append(listed(names[_EXAMPLES:]))
    return f"{remark.assumption}: {', '.join(columns)}. {remark.remedy}".strip()


def _role(name: str, target: str | None, aside: dict[str, Reason]) -> str:
    if name == target:
        return "target"
    return "set aside" if name in aside else "feature"


def column_table(
    summaries: dict[str, Summary], aside: dict[str, Reason], target: str | None, request: ReadRequest
) -> pd.DataFrame:
    """A row for each column. It also adds a notice for each kind of remark, and for each reason to set aside."""
    rows = []
    examples_by_remark = defaultdict[Remark, dict[str, str]](dict)
    names_by_reason = defaultdict[Reason, list[str]](list)
    for name, summary in summaries.items():
        reason = aside.get(name)
        if reason is not None and reason.note:
            note = reason.note
            names_by_reason[reason].append(name)
        else:
            remarks = _remarks_on(name, summary, request)
            note = "; ".join(f"{remark.assumption} ({example})" for remark, example in remarks.items())
            for remark, example in remarks.items():
                examples_by_remark[remark][name] = example
        rows.append((name, _role(name, target, aside), summary.type, summary.values, summary.missing, note))

    for remark, examples in examples_by_remark.items():
        request.notices.append(_remark_notice(remark, examples))
    for reason, names in names_by_reason.items():
        if reason.plural:
            request.notices.append(f"Set aside as {reason.plural}: {listed(names, _NAMES_SHOWN)}.")
    return pd.DataFrame(rows, columns=["column", "role", "type", "values", "missing", "note"])
