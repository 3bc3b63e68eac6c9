"""Which past commits make good bugs, and which make good controls."""

import math
import re
from dataclasses import dataclass

from jittest.change.diff import parse_diff
from jittest.change.git import Repository
from jittest.reviewers.history import Commit, Edit, Role, read_edits

# Past these, a commit does more than one thing, and a comment's place says little.
MAX_FILES, MAX_LINES = 3, 100
_YEAR = 365 * 24 * 3600
_DISTINCTIVE_LINE = 12  # characters; shorter lines, such as `else:`, recur by chance


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_FIX = _words(r"(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|repair(?:s|ed)?")
_SYMPTOM = _words(
    r"regress\w+|crash\w*|hangs?|leak\w*|race|deadlock|overflow|off.by.one|infinite|corrupt\w*"
    r"|incorrect\w*|wrong\w*|broken|panic\w*|segfault\w*|vulnerab\w+|CVE-\d+"
)
_ERROR_NAME = re.compile(r"[a-z](?:Error|Exception)\b")
_ISSUE = re.compile(r"#\d+|/issues/\d+|\b[A-Z]{2,}-\d+")
_CHORE = _words(
    r"typos?|spelling|grammar|wording|docs?|docstrings?|documentation|comments?|readme|changelog"
    r"|lint\w*|flake8?|pyflakes|pep ?8|ruff|mypy|pyright|typing|(?:type )?annotations?|type.hints?"
    r"|style|formatting|pre-commit|ci|coverage|release|bump|merge|wip|revert|(?:version |v)\d[\w.]*"
)
_TIDYING = _words(
    r"refactor\w*|simplif\w+|clean\w*|tidy|inlin\w+|extract\w*|unused|redundant|unnecessary"
    r"|readab\w+|moderni[sz]e\w*|speed\w*|faster|optimi[sz]\w+|performance"
)
# "Fix #12: Add an option" closes a request, not a bug.
_REQUEST = re.compile(
    r"^(?:fix(?:e[sd])? #\d+\W+)*"
    r"(?:add|allow|convert|deprecate|drop|feat|implement|improve|introduce|remove|support|use)\b",
    re.IGNORECASE,
)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,})")


@dataclass(frozen=True)
class Fix:
    edit: Edit
    score: float
    signals: tuple[str, ...]


def rank_fixes(repository: Repository, commits: list[Commit]) -> list[Fix]:
    """Best first."""
    named = [c for c in _substantial(commits) if _claims_a_fix(c) and not _is_request(c)]
    newest = max((commit.time for commit in commits), default=0)
    fixes = [_scored(edit, newest) for edit in read_edits(repository, named) if is_focused(edit)]
    return sorted(fixes, key=lambda fix: -fix.score)


def is_focused(edit: Edit) -> bool:
    sources = edit.having(Role.SOURCE)
    small = 0 < len(sources) <= MAX_FILES and edit.size <= MAX_LINES
    return small and all(file.edited for file in sources)


def _substantial(commits: list[Commit]) -> list[Commit]:
    """Neither chores, nor taken back later."""
    reverted = {found for commit in commits for found in _REVERTED.findall(commit.message)}
    return [c for c in commits if c.id not in reverted and not _CHORE.search(c.subject)]


def _claims_a_fix(commit: Commit) -> bool:
    return bool(_FIX.search(commit.message) or _SYMPTOM.search(commit.subject))


def _is_request(commit: Commit) -> bool:
    return bool(_REQUEST.match(commit.subject) and not _SYMPTOM.search(commit.subject))


def _scored(edit: Edit, newest: int) -> Fix:
    commit = edit.commit
    points = {
        "says fix": 3 * bool(_FIX.search(commit.subject)),
        "test": 3 * bool(edit.having(Role.TEST)),
        "symptom": 2 * bool(_SYMPTOM.search(commit.message) or _ERROR_NAME.search(commit.message)),
        "issue": bool(_ISSUE.search(commit.message)),
        "small": (edit.size <= 10) + (edit.size <= 30),
        "one file": len(edit.having(Role.SOURCE)) == 1,
    }
    # Old code is less like today's, and less likely to run in today's environment.
    age = math.log2(1 + (newest - commit.time) / _YEAR)
    signals = tuple(name for name, earned in points.items() if earned)
    return Fix(edit, round(sum(points.values()) - 2 * age, 1), signals)


def control_candidates(repository: Repository, commits: list[Commit]) -> list[Edit]:
    """Commits that mend nothing by their own account, and that needed no change to any test."""
    plain = [commit for commit in _substantial(commits) if not _claims_a_fix(commit)]
    return [
        edit
        for edit in read_edits(repository, plain)
        if is_focused(edit) and not edit.having(Role.TEST) and not edit.having(Role.OTHER)
    ]


def unlikeness(control: Edit, bug: Edit) -> float:
    """Low for a control whose size, shape and age would not set it apart from the bug."""
    sizes = abs(math.log2(control.size / bug.size))
    # An undone fix mostly deletes, so "it deletes more than it adds" must not find the bugs.
    shown = -bug.growth
    shapes = 2 * abs(control.growth - shown) + 4 * ((control.growth < 0) != (shown < 0))
    years = abs(control.commit.time - bug.commit.time) / _YEAR
    # A change of behaviour with its message taken away is hard to tell from a bug.
    may_change_behaviour = not _TIDYING.search(control.commit.subject)
    return sizes + shapes + years + 4 * may_change_behaviour


def later_fixed(repository: Repository, control: Edit, fixes: list[Fix]) -> bool:
    """Whether a later fix names this commit, or rewrote a line that it wrote."""
    commit, paths = control.commit, control.paths(Role.SOURCE)
    later = [fix.edit for fix in fixes if fix.edit.commit.time >= commit.time]
    if any(commit.id[:7] in edit.commit.message for edit in later):
        return True
    nearby = [edit.commit.id for edit in later if set(edit.paths(Role.SOURCE)) & set(paths)]
    if not nearby:
        return False
    written, _ = _changed_lines(repository, [commit.id], paths)
    _, rewritten = _changed_lines(repository, nearby, paths)
    return any(len(line) >= _DISTINCTIVE_LINE for line in written & rewritten)


def _changed_lines(
    repository: Repository, commits: list[str], paths: list[str]
) -> tuple[set[str], set[str]]:
    """The text of the lines that these commits added, and of those that they removed."""
    request = "".join(f"{commit}\n" for commit in commits).encode()
    literal = repository.using(GIT_LITERAL_PATHSPECS="1")
    files = parse_diff(literal.text("diff-tree", "--stdin", "-U0", "--", *paths, stdin=request))
    return (
        {line.text.strip() for file in files for line in file.added},
        {line.text.strip() for file in files for line in file.removed},
    )
