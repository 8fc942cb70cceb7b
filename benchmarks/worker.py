"""Times one contender in a process of its own, so that its peak memory is its own.

A contender is a function that does its imports and set-up, and returns the work to time.
"""

import json
import logging
import resource
import statistics
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

# Up to seven rounds within the first budget, and up to three within the second.
_BUDGETS = {"many": ((7, 5.0), (3, 20.0)), "few": ((7, 2.5), (3, 5.0))}


def peak_megabytes() -> float:
    # On Linux, getrusage would also count the parent's peak from before the exec.
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main(name: str, arguments: str, how: str = "many") -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    module, function = name.split(".")
    work = getattr(import_module(f"benchmarks.{module}"), function)(*json.loads(arguments))
    before = peak_megabytes()
    seconds: list[float] = []
    while any(len(seconds) < rounds and sum(seconds) < budget for rounds, budget in _BUDGETS[how]):
        start = time.perf_counter()
        value = work()
        seconds.append(time.perf_counter() - start)
    peak = peak_megabytes()
    value = value() if callable(value) else value
    measured = {"seconds": statistics.median(seconds), "rounds": len(seconds), "peak": peak, "growth": peak - before}
    print("\n" + json.dumps(measured | {"value": value}))


if __name__ == "__main__":
    main(*sys.argv[1:])
