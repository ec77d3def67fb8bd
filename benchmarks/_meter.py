"""Runs a command, and writes its time and peak memory to a file as JSON.

This is a small process of its own because a child's peak memory starts from its parent's.
"""

import json
import subprocess
import sys
import time
from pathlib import Path


def peak_bytes() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.call(sys.argv[2:])
    Path(sys.argv[1]).write_text(json.dumps([time.perf_counter() - start, peak_bytes()]))
    sys.exit(status)
