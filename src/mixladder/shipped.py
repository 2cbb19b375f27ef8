"""Where the workflow, its scripts and the example studies lie."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def shipped(relative: str) -> Path:
    """A path such as "workflow/Snakefile": inside the package when installed, else in the checkout."""
    installed = PACKAGE / "bundled"
    return (installed if installed.is_dir() else PACKAGE.parents[1]) / relative
