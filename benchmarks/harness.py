"""Runs contenders and prints what they measured."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent
DATA = HERE / ".data"
# The OPENBLAS settings of some machines slow NumPy down, and the peers must get its best.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")} | {"DO_NOT_TRACK": "1"}


@dataclass(frozen=True)
class Timing:
    seconds: float
    rounds: int
    peak: float
    growth: float
    value: Any


@cache
def _peers_python() -> Path:
    folder, uv = HERE / ".peers", Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, "-r", HERE / "peers.txt"], check=True)
    return folder / "bin" / "python"


def timed(
    label: str, contender: str, *arguments: Any, against: Timing | None = None, few_rounds: bool = False
) -> Timing:
    """Prints a line: the median time, peak memory, and the time as a multiple of `against`."""
    python = _peers_python() if contender.startswith("peers.") else sys.executable
    command = [python, "-m", "benchmarks.worker", contender, json.dumps(arguments), *["few"] * few_rounds]
    done = subprocess.run(command, cwd=HERE.parent, env=_ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{label} failed:\n{done.stderr[-3000:]}")
    timing = Timing(**json.loads(done.stdout.splitlines()[-1]))
    ratio = f"{timing.seconds / against.seconds:7.2f}×" if against else ""
    # A whole command runs in a child, whose memory is not measured.
    memory = (
        ""
        if "process" in (contender.removeprefix("ours."), *arguments[1:2])
        else f"{timing.peak:6.0f} MB (+{timing.growth:.0f})"
    )
    print(f"  {label:<46}{timing.seconds:8.3f} s  n={timing.rounds}  {memory:<20}{ratio}", flush=True)
    return timing


def require_same(ours: Timing, reference: Timing, whose: str = "NumPy", within: float = 1e-9) -> None:
    np.testing.assert_allclose(ours.value, reference.value, rtol=0, atol=within)
    print(f"  all {len(ours.value):,} values agree with {whose}'s to {within:g}")
