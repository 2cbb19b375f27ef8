"""Hashes of everything that a result depends on beside its settings: the data and the software."""

import hashlib
import platform
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec

from mixladder.files import file_hash
from mixladder.shipped import PACKAGE
from mixladder.study.spec import Study

# Those that can change a number or a figure.
LIBRARIES = (
    "arviz",
    "arviz-stats",
    "chardet",
    "clevercsv",
    "matplotlib",
    "numba",
    "numpy",
    "nutpie",
    "pandas",
    "pyarrow",
    "pymc",
    "pyreadstat",
    "pytensor",
    "python-calamine",
    "scipy",
    "statsmodels",
)


_IMPORT = re.compile(r"^ *from mixladder([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def digest(record: object) -> str:
    return hashlib.sha256(msgspec.json.encode(record)).hexdigest()


def data_hashes(study: Study) -> dict[str, str]:
    """The SHA-256 of each local data file, by path."""
    return {path: file_hash(Path(path)) for path in study.data.files if Path(path).exists()}


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in ("mixladder", *LIBRARIES)}


def _files(module: str) -> Iterator[Path]:
    """What importing the module runs. Its name starts below the package, as in ".fitting.fit"."""
    place = PACKAGE
    for name in filter(None, module.split(".")):
        place /= name
        yield from filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py")))


@cache
def _imported_by(file: Path) -> frozenset[Path]:
    found = _IMPORT.findall(file.read_text(encoding="utf-8"))
    modules = (f"{module}.{name}" for module, names in found for name in re.findall(r"\w+", names))
    return frozenset(path for module in modules for path in _module_files(module))


_module_files = cache(lambda module: tuple(_files(module)))


@cache
def _hash_of(name: str) -> str:
    """Of a top-level module, or of every file in a top-level package."""
    root = PACKAGE / name
    files = [root] if root.is_file() else [path for path in root.rglob("[!.]*") if path.is_file()]
    sources = (path for path in files if "__pycache__" not in path.parts)
    return digest(sorted((path.relative_to(PACKAGE).as_posix(), file_hash(path)) for path in sources))


def _with_versions(names: Iterable[str]) -> str:
    return digest([versions(), [_hash_of(name) for name in sorted(names)]])


@cache
def source_hash(function: str) -> str:
    """Of the versions, and of each package that the function's module imports from, however indirectly.

    A package counts whole, since it may load its own modules and templates by name.
    """
    waiting, reached = set(_files(function.partition(":")[0].removeprefix("mixladder"))), set[Path]()
    while waiting:
        reached |= waiting
        waiting = {path for file in waiting for path in _imported_by(file)} - reached
    return _with_versions({path.relative_to(PACKAGE).parts[0] for path in reached})


def software_hash() -> str:
    """Of the whole library and the versions, the same in a checkout and an installation."""
    return _with_versions({path.name for path in PACKAGE.glob("[!.]*")} - {"__pycache__", "bundled"})
