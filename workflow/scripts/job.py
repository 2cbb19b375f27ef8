"""Start one job, and end with its status: `python -S job.py SETTINGS LOG`.

The run's worker does the job if there is one, and otherwise a new process does. Every job starts this script, so it
imports as little as it can.
"""

import os
import socket
import sys


def in_worker(settings: str, log: str) -> int | None:
    """None if no worker answers."""
    if not (address := os.environ.get("MIXLADDER_WORKER")):
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address):
            return None
        connection.sendall(os.fsencode("\0".join([settings, log, os.environ.get("OMP_NUM_THREADS", "1")])))
        connection.shutdown(socket.SHUT_WR)
        return int(connection.recv(16) or 1)


def main(settings: str, log: str) -> int:
    command = [sys.executable, "-P", "-m", "mixladder.pipeline.job", settings]
    with open(log, "w", encoding="utf-8", errors="replace") as output:
        print(*(quoted(word) for word in command), file=output, flush=True)
    if (status := in_worker(settings, log)) is not None:
        return status
    import subprocess

    with open(log, "ab") as output:
        environment = os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"}
        return subprocess.call(command, stdout=output, stderr=output, env=environment)


def quoted(word: str) -> str:
    """As the system's shell needs it."""
    if os.name == "nt":
        return f'"{word}"' if " " in word else word
    from shlex import quote

    return quote(word)


if __name__ == "__main__":
    try:
        sys.exit(bool(main(*map(os.path.realpath, sys.argv[1:]))))
    except KeyboardInterrupt:
        sys.exit(1)
