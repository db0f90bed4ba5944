"""Starting a new Python for workers. Nothing here imports a numerical library, so it can be done early."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from multiprocessing.connection import Connection, Pipe
from typing import Any

# One thread a library: jobs fill the cores, and sums then come out the same for any number of jobs.
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_VARIABLES = {
    **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "MPLBACKEND": "agg",
}
SERVER = "marginlab.execution.server:serve"
WATCH, CORE = "marginlab.execution.watch", "marginlab.evaluation.preload"

Launched = tuple[subprocess.Popen[bytes], Connection]
Environment = Mapping[str, str] | None

_early: list[Launched] = []


def python_calling(function: str, *arguments: Any) -> list[str]:
    """Make the command that calls `module:name` in a new Python. The user's script is not run again."""
    module, name = function.split(":")
    code = (
        "import json, os, sys; sys.path[:], *arguments = json.loads(sys.argv.pop());"
        f"from {module} import {name}; {name}(*arguments); os._exit(0)"
    )
    paths = [os.path.abspath(path) for path in sys.path]
    return [sys.executable, "-P", "-u", "-c", code, json.dumps([paths, *arguments])]


def launch(function: str, modules: list[str], environment: Environment = None) -> Launched:
    """Call `function(connection, modules)` in a new Python that Ctrl-C does not reach."""
    ours, theirs = Pipe()
    with theirs:
        options: dict[str, Any]
        if sys.platform == "win32":
            os.set_handle_inheritable(theirs.fileno(), True)
            handles = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [theirs.fileno()]})
            options = {"startupinfo": handles, "creationflags": subprocess.CREATE_NO_WINDOW}
        else:
            options = {"pass_fds": [theirs.fileno()], "process_group": 0}
        process = subprocess.Popen(
            python_calling(function, theirs.fileno(), modules),
            env={**(os.environ if environment is None else environment), **_VARIABLES},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
    return process, ours


def start_server_early(is_watched: bool) -> None:
    """Have a fork server import the core while this process does. `launch_server` then takes it over."""
    _early.append(launch(SERVER, [WATCH, CORE] if is_watched else [CORE]))


def launch_server(environment: Environment) -> Launched:
    """Give a fork server, which waits to be told what more to import."""
    return _early.pop() if _early and environment is None else launch(SERVER, [], environment)


def end_unused_servers() -> None:
    """End any early server that was not taken over. Its folder and variables would not suit later work."""
    while _early:
        process, _ = _early.pop()
        process.kill()
        process.communicate()
