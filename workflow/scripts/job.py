"""Start one job, and end with its status: `python -S job.py MODULE FILE LOG`.

The run's worker does the job if there is one, and otherwise a new process does. Every job starts this script, so it
imports as little as it can.
"""

import os
import socket
import sys


def in_worker(module: str, file: str, log: str) -> int | None:
    """None if no worker answers."""
    if not (address := os.environ.get("MIXLADDER_WORKER")):
        return None
    own = [
        f"{name}={value}" for name, value in os.environ.items() if name.startswith(("MIXLADDER_", "OMP_NUM"))
    ]
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address):
            return None
        connection.sendall(os.fsencode("\0".join([module, file, log, os.getcwd(), *own])))
        connection.shutdown(socket.SHUT_WR)
        return int(connection.recv(16) or 1)


def main(module: str, file: str, log: str) -> int:
    file, log = os.path.realpath(file), os.path.realpath(log)
    command = [sys.executable, "-P", "-m", module, file]
    with open(log, "w", encoding="utf-8", errors="replace") as output:
        print(*(quoted(word) for word in command), file=output, flush=True)
    if (status := in_worker(module, file, log)) is not None:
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
        sys.exit(bool(main(*sys.argv[1:])))
    except KeyboardInterrupt:
        sys.exit(1)
