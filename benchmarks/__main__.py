"""`python -m benchmarks [WORKLOAD ...]`"""

import os
import platform
import sys
import tempfile

from benchmarks.harness import DATA
from benchmarks.workloads import WORKLOADS

known = {workload.__name__: workload for workload in WORKLOADS}
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"Unknown workload {', '.join(unknown)}. Choose from: {', '.join(known)}.")
DATA.mkdir(exist_ok=True)
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
print("Each line: median time, rounds, peak memory (its growth during the work), ratio to the first of its group.")
with tempfile.TemporaryDirectory(prefix="psi-bench-") as scratch:
    tempfile.tempdir = os.environ["PREFECT_HOME"] = scratch
    # The database servers run as another user.
    os.chmod(scratch, 0o755)  # noqa: PTH101
    for name in sys.argv[1:] or known:
        print(f"\n{name}: {known[name].__doc__}", flush=True)
        known[name]()
