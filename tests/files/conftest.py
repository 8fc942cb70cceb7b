import duckdb
import pytest

from psi_core.config.source import FileOptions
from psi_core.files import AS_NUMBERS, open_files


@pytest.fixture
def connection():
    with duckdb.connect() as opened:
        opened.execute("SET TimeZone = 'America/New_York'")
        yield opened


@pytest.fixture
def read(tmp_path, connection):
    """Attach a path, or save text or bytes first, and give each column's values by its name."""

    def read(content, *, file="rows.csv", columns=None, date_column=None, timezone="UTC", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / file
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        select = open_files(
            connection,
            str(path),
            tmp_path,
            FileOptions(**options),
            seen={},
            columns=columns,
            date_column=date_column,
            timezone=timezone,
        )
        connection.execute(f'CREATE OR REPLACE VIEW "my rows" AS {select([])}')
        rows = connection.sql('FROM "my rows"').to_arrow_table().to_pydict()
        return {name: values for name, values in rows.items() if not name.startswith(AS_NUMBERS)}

    return read


@pytest.fixture
def column(read):
    """Read cells as the column x of a two-column file."""

    def column(cells, separator=";", **options):
        rows = "".join(f'k{separator}"{cell}"\n' for cell in cells)
        return read(f"key{separator}x\n{rows}", **options)["x"]

    return column
