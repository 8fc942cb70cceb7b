import duckdb
import pytest

from psi_core.files import FileOptions, attach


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
        attach(
            connection,
            str(path),
            tmp_path,
            name="my rows",
            options=FileOptions(**options),
            columns=columns,
            date_column=date_column,
            timezone=timezone,
        )
        return connection.sql('FROM "my rows"').to_arrow_table().to_pydict()

    return read


@pytest.fixture
def column(read):
    """Read cells as the column x of a two-column file."""

    def column(cells, separator=";", **options):
        rows = "".join(f'k{separator}"{cell}"\n' for cell in cells)
        return read(f"key{separator}x\n{rows}", **options)["x"]

    return column
