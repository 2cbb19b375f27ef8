import runpy

from datasets import ROOT


def test_the_reference_is_what_the_schema_gives():
    generator = runpy.run_path(str(ROOT / "docs/configuration.py"))
    page = generator["PAGE"].read_text(encoding="utf-8")
    assert "| `design.split` | `true`, `false` | `true` |" in page
    assert page == generator["page"](), "run: uv run python docs/configuration.py"
