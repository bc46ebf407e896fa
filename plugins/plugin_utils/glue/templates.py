"""Read the report's templates, since the report itself does no I/O."""

from pathlib import Path


def report_templates() -> dict[str, str]:
    folder = Path(__file__).parents[1] / "report/templates"
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}
