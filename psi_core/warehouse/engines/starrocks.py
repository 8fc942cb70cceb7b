"""StarRocks and Doris: the portable SQL, over the MySQL protocol."""

from contextlib import closing
from typing import Any

import sqlalchemy as sa

from psi_core.warehouse.engines.base import ColumnType
from psi_core.warehouse.engines.mysql import MySqlProtocol
from psi_core.warehouse.engines.portable import Portable

_QUERY_PORT = 9030


class StarRocks(MySqlProtocol, Portable):
    @property
    def url(self) -> sa.URL:
        url = super().url
        return url.set(drivername="mysql+pymysql", port=url.port or _QUERY_PORT)

    def columns(self, relation: str) -> dict[str, ColumnType]:
        description, _ = self._result(f"SELECT * FROM {relation} WHERE 1 = 0")
        return {column[0]: self.column_type(column) for column in description}

    def cancel(self, cursor: Any) -> None:
        with closing(self.connect()) as second:
            second.cursor().execute(f"KILL QUERY {self._connection.thread_id()}")
