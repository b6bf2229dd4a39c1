"""What a search may learn from. What would leak is refused, hidden or set aside, once, before the search.

None of this runs in `transform`, which reads each column as the fit did.
"""

from collections.abc import Collection

from thesis.tools.construction import cutoffs, late_columns
from thesis.tools.construction.disguised_dates import refuse_disguised_dates
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.record_names import set_names_aside
from thesis.tools.construction.repeats import refuse_repeats


def screened(tables: JoinedTables, included: Collection[str], are_bags: bool) -> tuple[JoinedTables, list[str]]:
    """The tables with their final types, and sentences on what was left out.

    `included` are columns of the main table that the user wants. A bag may well repeat its instances.
    """
    if tables.is_screened:
        return tables, []
    tables.refuse_unused_tables()
    if not are_bags:
        refuse_repeats(tables)
    types = {table: columns.copy() for table, columns in tables.types.items()}
    notices = list(set_names_aside(tables, types, included))

    if tables.layout.cutoff is not None:
        cutoffs.check_times(tables)
        refuse_disguised_dates(tables)
        notices += cutoffs.about_records_left_out(tables)
        late_columns.add_grains(tables, types)
        notices += late_columns.hide_late_columns(tables, types)
    return tables.screened(types), notices
