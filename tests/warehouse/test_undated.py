"""Every engine can count the rows that fall in no period."""

from datetime import UTC, date, datetime

import pyarrow as pa

from psi_core.runs.undated import count_undated, count_unpadded
from psi_core.warehouse.tallies import volumes
from tests.support.engines import open_source
from tests.warehouse.test_dates import spellings


def test_rows_without_a_date_are_counted_whatever_its_type(warehouse, engine):
    moments = [datetime(year, month, day, 12, tzinfo=UTC) for year, month, day in [(2025, 12, 31), (2026, 1, 1)] * 20]
    columns = {
        name: pa.concat_arrays([dates, pa.nulls(3, dates.type)]) for name, dates in spellings(moments, "UTC").items()
    }
    settings, found = warehouse.load(pa.table({**columns, "n": [1] * 43})), {}
    for name in columns:
        with open_source(settings, date_column=name) as source:
            found[name] = count_undated(source, 2026)
    assert found == dict.fromkeys(columns, 3)


def test_dates_without_their_zeros_are_found_and_fall_in_no_other_day(warehouse, engine):
    days = [date(2026, 1, 5), date(2026, 1, 25), date(2026, 2, 5), date(2026, 11, 1), date(2026, 11, 3)]
    odd = ["2026-1-5", "2026-01-5", "2026-1-05", "2026-1-25", "2026-2-5", "2026-02-5", "2026-11-1", "2026-11-3"]
    texts = [str(day) for day in [*days, date(2026, 11, 10)] * 10] + odd
    table = pa.table({"day": texts, "moment": [f"{text} 10:00:00" for text in texts]})
    settings = warehouse.load(table)
    for name in table.column_names:
        with open_source(settings, date_column=name) as source:
            (dated,) = volumes(source, [(date(2026, 1, 1), date(2027, 1, 1))])
            undated = count_undated(source, 2026) + count_unpadded(source, days)
            # A file's dates are read in any spelling.
            assert (dated, undated) == ((68, 0) if source.config.file else (60, 8))
