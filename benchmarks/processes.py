"""Times whole processes."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ALLENNLP = shutil.which(
    "allennlp", path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
)


def run(folder, *command):
    """Gives the seconds and the peak megabytes. The output goes to a log in `folder`."""
    environment = os.environ | {"ALLENNLP_CACHE_ROOT": str(folder / "cache")}
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        arguments = list(map(str, command))
        process = subprocess.Popen(arguments, cwd=ROOT, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text()[-2000:])
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def write_lines(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
