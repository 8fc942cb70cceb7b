"""The psi-monitor command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Parameter

from psi_core.errors import InputError, PsiError
from psi_core.logs import get_logger
from psi_core.packages import PackageClashError, require_own_packages
from psi_core.redaction import describe, reason_of, traceback_of
from psi_monitor.cli import (
    alerting,
    baselines,
    outcomes,
    reading,
    reports,
    running,
    scheduling,
    starting,
    upkeep,
    windows,
)

log = get_logger(__name__)
FAILED, BAD_INPUT = 1, 2

app = App(
    name="psi-monitor",
    help="Watch credit-risk factors for drift, explain it, and alert.",
    version=lambda: version("psi-monitor"),
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., object]] = [
    *(starting.demo, starting.compare, starting.init, starting.check),
    *(running.run, running.backfill),
    *(scheduling.serve, scheduling.ui, scheduling.deploy),
    *(
        reading.history,
        windows.explain,
        windows.diff,
        outcomes.outcomes,
        reading.status,
        reports.report,
        reports.export,
        reports.pack,
    ),
    *(upkeep.restore, upkeep.adopt, upkeep.erase, upkeep.prune),
    *(baselines.app, alerting.app),
]
for _command in _COMMANDS:
    app.command(_command)
app.meta.suppress_keyboard_interrupt = False


@app.meta.default
def _with_logging(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    debug: Annotated[bool, Parameter(help="Show tracebacks and detailed logs.")] = False,
    show_sql: Annotated[bool, Parameter(help="Print each query to stderr as it is sent.")] = False,
    log_format: Annotated[Literal["plain", "json"], Parameter(env_var="PSI_LOG_FORMAT")] = "plain",
) -> int:
    from flows.console_log import log_to_console

    log_to_console(log_format, debug=debug, show_sql=show_sql)
    try:
        return int(app(tokens, exit_on_error=False, print_error=False) or 0)
    except CycloptsError:
        raise
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        known = isinstance(error, PsiError | OSError)
        hint = "" if known or debug else " Run again with --debug for the traceback."
        log.error("%s%s", describe(error) if known else reason_of(error), hint)
        if debug:
            print(traceback_of(error), file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILED


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    if arguments is None:
        # Stop as on Ctrl-C: transactions roll back, locks are freed and child processes end.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Results are very many small objects, none in a cycle, and the default of 700 would scan them over and over.
        gc.set_threshold(100_000)
        # The last collection, as Python exits, would only free what is about to go anyway.
        atexit.register(gc.freeze)
        # A terminal that cannot show a character gets a stand-in for it.
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        require_own_packages()
        return int(app.meta(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        print(f"Error: {error} See --help.", file=sys.stderr)
        return BAD_INPUT
    except PackageClashError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Stopped. What was finished is stored, and the next run goes on from there.", file=sys.stderr)
        return 128 + signal.SIGINT
