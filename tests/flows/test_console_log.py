import json
import subprocess
import sys

import pytest

STOPPED_WHILE_EXITING = """
import os, signal, threading, time
from flows.console_log import log_to_console

def stop():
    while threading.main_thread().is_alive():
        time.sleep(0.01)
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.5)

signal.signal(signal.SIGINT, signal.default_int_handler)
log_to_console("json", debug={debug}, show_sql=False)
threading.Thread(target=stop).start()
"""


@pytest.mark.parametrize(("debug", "levels"), [(False, []), (True, ["DEBUG"])])
def test_a_signal_during_exit_leaves_only_json_lines(debug, levels):
    script = STOPPED_WHILE_EXITING.format(debug=debug)
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False, timeout=60)
    assert [json.loads(line)["level"] for line in ran.stderr.splitlines()] == levels
