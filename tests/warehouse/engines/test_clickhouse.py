import base64
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from psi_core.errors import WarehouseError
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.fitting import Candidate, fit_binnings
from tests.support.engines import on, open_source


@on("clickhouse")
def test_its_own_column_types_and_a_materialized_date_are_read(warehouse):
    warehouse.execute(
        "CREATE TABLE native (at DateTime('UTC'), dt Date MATERIALIZED toDate(at), e Enum8('no' = 0, 'yes' = 1),"
        " l LowCardinality(Nullable(String)), f FixedString(4), u UInt64)"
        " ENGINE = MergeTree PARTITION BY dt ORDER BY at"
    )
    warehouse.execute(
        "INSERT INTO native VALUES ('2026-01-01 09:00:00', 'yes', 'a', 'ab', 18446744073709551615),"
        " ('2026-01-01 10:00:00', 'no', NULL, 'ab', 0), ('2026-01-02 10:00:00', 'no', 'b', 'c', 0)"
    )
    spans = [(date(2026, 1, 1), date(2026, 1, 2))]
    settings = {"url": "clickhouse:///default", "connect_args": warehouse.arguments, "table": "native"}
    with open_source(settings, "dt") as source:
        binnings = fit_binnings(source, spans, 2, {name: Candidate(name) for name in "elfu"}).binnings
        counts = count(source, spans, {name: Wanted(name, binning) for name, binning in binnings.items()}).counts
    filled = {
        name: {b.label: n for b, n in zip(binnings[name].bins, counts[name][0, TOTAL].bins, strict=True) if n}
        for name in "elfu"
    }
    assert [filled[name] for name in "elf"] == [{"no": 1, "yes": 1}, {"a": 1, "(missing)": 1}, {"ab": 2}]
    assert list(filled["u"].values()) == [1, 1]


def test_the_urls_login_goes_over_http_and_a_refusal_is_not_retried(waits):
    logins = []

    class Refuses(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            logins.append(base64.b64decode(self.headers["Authorization"].split()[1]))
            body = b"Code: 516. DB::Exception: risk: Authentication failed. (AUTHENTICATION_FAILED)"
            self.send_response(403)
            self.send_header("X-ClickHouse-Exception-Code", "516")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Refuses) as server, ThreadPoolExecutor() as pool:
        server.timeout = 30
        pool.submit(server.handle_request)
        source = open_source({"url": f"clickhouse://risk:c%40-s3cret@127.0.0.1:{server.server_port}/db", "table": "t"})
        with source, pytest.raises(WarehouseError, match="Authentication failed"):
            count(source, None, {})
    assert (logins, waits) == ([b"risk:c@-s3cret"], [])
