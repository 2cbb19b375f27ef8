"""A process that runs scripts one after another, each in a fork of itself: `python -m mixladder.pipeline.worker`.

Importing the libraries takes longer than most jobs do. The worker imports a script's once, and a fork starts with
them loaded but with nothing that an earlier job did. A request is a line of JSON; the reply is the exit status.
"""

import gc
import json
import os
import runpy
import sys
import traceback
from contextlib import suppress
from typing import NoReturn


def _import_for(script: str) -> None:
    with suppress(Exception):  # The job meets the same error, and puts it in its log.
        runpy.run_path(script, run_name="imports")
        if numba := sys.modules.get("numba"):
            numba.core.registry.cpu_target.target_context.refresh()  # or each fork would, for 0.3 s
    gc.freeze()


def _run(arguments: list[str], log: str, environment: dict[str, str]) -> NoReturn:
    status = 1
    try:
        output = os.open(log, os.O_WRONLY | os.O_APPEND)
        for stream, target in enumerate([os.open(os.devnull, os.O_RDONLY), output, output]):
            os.dup2(target, stream)
        os.environ.update(environment)
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")
        status = 0
    except SystemExit as ending:
        print(ending.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def main() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # so that an import that prints cannot pass for a reply
    for request in map(json.loads, sys.stdin):
        _import_for(request["arguments"][0])
        sys.stdout.flush()
        if (job := os.fork()) == 0:
            replies.close()
            _run(**request)
        print(os.waitstatus_to_exitcode(os.waitpid(job, 0)[1]), file=replies)


if __name__ == "__main__":
    main()
    os._exit(0)  # tearing the libraries down would only keep the run waiting
