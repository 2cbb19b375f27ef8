"""Run the benchmarks, and rewrite their sections of docs/performance.md."""

import argparse
import importlib
import os
import pkgutil
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import ROOT, Peers

PAGE = ROOT / "docs/performance.md"
_VERDICTS = {True: "met", False: "**missed**", None: ""}


def _hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of an {model[1] if model else 'unnamed processor'}"


def _section(name: str, peers: Peers) -> str:
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    heading, _, method = (suite.__doc__ or name).strip().partition("\n\n")
    lines = [
        f"## {heading.removesuffix('.')}",
        "",
        method,
        "",
        "| Work | Measured | Target | |",
        "|---|---|---|---|",
    ]
    for result in suite.run(peers):
        cells = result.work, result.measured, result.target, _VERDICTS[result.met]
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        print(lines[-1], flush=True)
    return "\n".join([*lines, "", f"Suite `{name}`, of version {version('mixladder')}, on {_hardware()}."])


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--peers", type=Path, required=True, help="the folder that the peers are installed in"
    )
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"of {', '.join(names)}; default: all")
    arguments = parser.parse_args()
    for name in arguments.suites or names:
        with tempfile.TemporaryDirectory() as scratch:
            peers = Peers(arguments.peers.absolute(), Path(scratch))
            section = f"<!-- {name} -->\n{_section(name, peers)}\n<!-- end -->"
        if not arguments.print_only:
            page = PAGE.read_text()
            old = re.search(f"<!-- {name} -->.*?<!-- end -->", page, flags=re.DOTALL)
            PAGE.write_text(page.replace(old[0], section) if old else f"{page}\n{section}\n")


if __name__ == "__main__":
    main()
