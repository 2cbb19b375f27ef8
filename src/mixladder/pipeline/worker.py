"""Serves a run's jobs from `multiprocessing`'s fork server: `python -m mixladder.pipeline.worker MODULE...`.

Importing the libraries takes longer than most jobs do. The fork server imports the modules once, and each job is a
fork of it, with nothing left of an earlier job. `workflow/scripts/job.py` is the client.
"""

import multiprocessing
import os
import socketserver
import subprocess
import sys
import threading
from collections.abc import Iterable
from importlib import import_module
from multiprocessing import forkserver
from tempfile import TemporaryDirectory

from mixladder.threads import ONE_BLAS_THREAD

ADDRESS = "MIXLADDER_WORKER"
# With these the server has no second thread, which a fork would lose halfway through its work.
_SINGLE_THREADED = ONE_BLAS_THREAD | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}
_started: list[subprocess.Popen[str]] = []


def start_worker(modules: Iterable[str]) -> None:
    """It ends when this process does. Only Linux forks safely; elsewhere each job is a new process."""
    if _started or sys.platform != "linux" or not hasattr(os, "fork"):
        return
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _SINGLE_THREADED | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
        text=True,
    )
    assert worker.stdout
    os.environ[ADDRESS] = worker.stdout.readline().strip()
    _started.append(worker)


def stop_worker() -> None:
    os.environ.pop(ADDRESS, None)
    while _started:
        _started.pop().communicate()


def _job(module: str, file: str, log: str, folder: str, *environment: str) -> None:
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(output, stream)
    os.chdir(folder)
    os.environ.update(entry.partition("=")[::2] for entry in environment)
    import_module(module).main(file)


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        """A request is the job's arguments, with a null between them. The reply is its exit status."""
        arguments = os.fsdecode(self.rfile.read()).split("\0")
        job = multiprocessing.get_context("forkserver").Process(target=_job, args=arguments, daemon=True)
        job.start()
        job.join()
        self.wfile.write(str(job.exitcode).encode())


def _serve(modules: list[str]) -> None:
    multiprocessing.set_forkserver_preload(
        ["mixladder.pipeline.gate", "mixladder.analysis", *modules, "mixladder.pipeline.warm"]
    )
    with TemporaryDirectory() as private:  # only its owner can enter, and so ask for a job
        server = socketserver.ThreadingUnixStreamServer(f"{private}/jobs", _Handler)
        server.daemon_threads = True
        print(server.server_address, flush=True)
        os.dup2(2, 1)
        forkserver.ensure_running()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sys.stdin.read()


if __name__ == "__main__":
    _serve(sys.argv[1:])
