"""The rule of `times.is_known`, in SQL. Dates are whole numbers of microseconds since 1970."""

from thesis.common.schema import ColumnType
from thesis.tools.construction.dialects import Dialect, floor
from thesis.tools.construction.layout import Layout
from thesis.tools.construction.times import DAY, MICROSECONDS, month_window


def is_known(time: str, end: str, cutoff: str, layout: Layout) -> str:
    """`end` is what `end_of` gives for the `time`."""
    if not layout.dated:
        return f"{time} <= {cutoff}" if layout.same_day else f"{time} < {cutoff} AND {end} <= {cutoff}"
    if layout.same_day:
        return f"({end} <= {cutoff} OR {cutoff} - {time} BETWEEN 0 AND {DAY - 1})"
    return f"{end} <= {floor(cutoff, DAY) if layout.same_day is False else cutoff}"


def end_of(time: str, column_type: ColumnType, layout: Layout, dialect: Dialect) -> str:
    """The first moment after the period that a time stands for."""
    grain = column_type.grain
    if not layout.dated:
        return f"{time} + {dialect.literal(grain.span)}"
    span = max(round(grain.span * MICROSECONDS), 1)
    end = f"{time} + {span}"
    if span < DAY:
        midnights = " OR ".join(f"({time} - {midnight * MICROSECONDS}) % {DAY} = 0" for midnight in grain.midnights)
        end = f"{time} + CASE WHEN {midnights} THEN {DAY} ELSE {span} END"
    if not grain.months:
        return end

    lead, window = (seconds * MICROSECONDS for seconds in month_window(column_type))
    in_month = f"({time} + {lead})"
    shift = f"({time} - {dialect.month_start(in_month, 0)} - {(grain.day - 1) * DAY})"
    month_end = dialect.month_start(in_month, grain.months)
    if column_type.zone:
        month_end = f"{month_end} + {shift}"
    return f"CASE WHEN {shift} BETWEEN {-lead} AND {window - 1} THEN {month_end} ELSE {end} END"
