"""Plain text for a terminal."""

from itertools import zip_longest

from jittest.core.result import Finding, Result, Section
from jittest.core.text import for_terminal, one_line


def summary(result: Result) -> str:
    closing = [
        *(f"Note: {note}" for note in result.notes),
        *(f"Could not check: {error}" for error in result.errors),
        result.summary,
    ]
    blocks = [
        *map(_section, result.sections_where(leads=True)),
        *map(_finding, result.findings),
        *map(_section, result.sections_where(leads=False)),
        closing,
    ]
    return for_terminal("\n\n".join("\n".join(block) for block in blocks)) + "\n"


def _finding(finding: Finding) -> list[str]:
    heading = filter(None, [finding.level.upper(), finding.location, f"[{finding.id}]"])
    lines = [one_line("  ".join(heading))]
    lines += [f"  {one_line(line)}" for line in [finding.title, *finding.details]]
    script = "\n".join(finding.reproduce)
    if finding.test_source and finding.test_source not in script:
        lines += ["", f"# {finding.test_path}", finding.test_source.rstrip()]
    if script:
        # Not indented, so that it can be pasted.
        lines += ["", "# Paste this to reproduce it:", script]
    return lines


def _section(section: Section) -> list[str]:
    body = [*_table(section.table), *section.drawing.splitlines(), *map(one_line, section.lines)]
    return [one_line(section.title), *(f"  {line}".rstrip() for line in body)]


def _table(rows: list[list[str]]) -> list[str]:
    rows = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["  ".join(map(str.ljust, row, widths, strict=False)) for row in rows]
