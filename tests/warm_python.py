"""A Python that starts with the large libraries already imported.

Imports are most of a small job's time. A server makes them once, and forks for each script, which
then runs with the caller's arguments, folder, variables and streams. hideseek itself is imported
anew each time. Tests that send signals use a real Python, since these forks would not get them.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

# None of these reads a variable at import that a test sets, as the download clients do.
LIBRARIES = """
    snakemake.cli snakemake.script snakemake.workflow snakemake.executors.local smart_open
    snakemake.report.html_reporter snakemake_executor_plugin_slurm chardet tqdm matplotlib.figure
    nbformat pydantic jinja2 PIL.Image pandas pyarrow.parquet pyarrow.dataset psutil platformdirs
    scipy.ndimage scipy.stats sklearn.ensemble sklearn.linear_model sklearn.mixture sklearn.svm
    sklearn.neighbors lightgbm cv2 onnxruntime
"""
CLIENT = """#!{interpreter} -IS
import json, os, socket, sys
if sys.argv[1].startswith("-"):  # Not a script, but a worker such as joblib starts.
    os.execv({python!r}, [{python!r}, *sys.argv[1:]])
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(int(server.makefile().read() or 1))
"""


@cache
def warm_python():
    """Returns a program that runs a script as `python` does."""
    folder = tempfile.TemporaryDirectory()
    address, client = f"{folder.name}/socket", Path(folder.name, "python")
    interpreter = os.path.realpath(sys.executable)
    client.write_text(
        CLIENT.format(interpreter=interpreter, python=sys.executable, address=address)
    )
    client.chmod(0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        # Thread pools do not survive a fork.
        variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=listener,
            env=os.environ | variables | {"ORT_DISABLE_TELEMETRY": "1"},
        )
    atexit.register(folder.cleanup)
    atexit.register(server.wait)
    atexit.register(server.kill)
    return client


def fork_for_each_client():
    """Returns only in a fork, with its client's connection."""
    listener = socket.socket(fileno=os.dup(0))
    while True:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return connection
        connection.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def run_script(connection):
    for stream, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    sys.stdout = os.fdopen(1, "w", closefd=False)  # The old object knows the old stream's kind.
    (sys.executable, *sys.argv), folder, variables = json.loads(connection.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.path[:0] = filter(None, variables.get("PYTHONPATH", "").split(os.pathsep))
    client = os.dup(connection.fileno())  # It closes only when the process has ended.
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        os.write(client, b"1" if stop.code else b"0")
        raise
    os.write(client, b"0")


def exit_at_once():
    """Taking these libraries apart would double a small job's time."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # The client has been told how the script ended.


if __name__ == "__main__":
    atexit.register(exit_at_once)  # The first to be registered runs last.
    for library in LIBRARIES.split():
        importlib.import_module(library)
    sys.modules["snakemake.cli"].get_argument_parser()  # It looks for the plugins.
    gc.freeze()
    run_script(fork_for_each_client())
