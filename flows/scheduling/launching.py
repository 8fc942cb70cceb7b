"""Our own Prefect server's process. Prefect is not imported here, so that both processes can import it at once."""

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache

from flows.console_log import debugging

SECONDS_TO_STOP = 15


class ServerProcess:
    """It loads Prefect's server at once, but serves nothing until it is given its password."""

    def __init__(self, port: int, kind: str) -> None:
        self.is_serving = False
        self._process = subprocess.Popen(
            # -P keeps a `flows` package in the working directory from hiding this one.
            [sys.executable, "-P", "-m", "flows.scheduling.server_process", str(port), kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if debugging() else subprocess.DEVNULL,
            bufsize=0,
            # Ctrl-C must not reach it first: the run that was stopped has yet to record that.
            start_new_session=True,
        )

    def serve(self, password: str) -> str:
        """Gives its URL, or else what went wrong."""
        assert self._process.stdin
        assert self._process.stdout
        self.is_serving = True
        # If it has ended already, it has said why.
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(password)}\n".encode())
        return self._process.stdout.readline().decode().strip()

    def stop(self) -> None:
        if self._process.returncode is not None:
            return
        if not self.is_serving:
            self._process.kill()
        try:
            self._process.communicate(timeout=SECONDS_TO_STOP)
        except subprocess.TimeoutExpired, KeyboardInterrupt:
            self._process.kill()
            self._process.wait()


@cache
def temporary_process() -> ServerProcess:
    """One for the whole of this process, because it takes seconds to start."""
    process = ServerProcess(0, "temporary")
    atexit.register(process.stop)
    return process


def start_early() -> None:
    """Call it before the imports that a flow needs. It is in vain if a Prefect profile turns out to name a server."""
    if not os.environ.get("PREFECT_API_URL"):
        temporary_process()


def abandon_early_start() -> None:
    if temporary_process.cache_info().currsize and not temporary_process().is_serving:
        temporary_process().stop()
        temporary_process.cache_clear()
