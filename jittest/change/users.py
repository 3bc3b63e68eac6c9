"""Who uses a symbol, judged by name."""

from collections.abc import Iterator
from functools import cache
from posixpath import commonprefix

from jittest.change.layout import folders_above
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import LOOSE_STATEMENTS, Symbol

_MOST_FILES = 8
_MOST_USERS = 40
_MOST_PAGES = 200


def direct_users(survey: Survey, side: Side, symbol: Symbol) -> list[Symbol]:
    """Those in the same file first, then those in the nearest files."""
    name = used_as(symbol)
    sources = survey.sources[side]
    paths = sources.mentioning(name, sources.layout.sources)
    paths.sort(key=lambda path: -len(commonprefix([path, symbol.path])))
    candidates = (s for path in paths[:_MOST_FILES] for s in _spelling(name, survey, side, path))
    return [other for other in candidates if name in other.mentions][:_MOST_USERS]


def _spelling(name: str, survey: Survey, side: Side, path: str) -> Iterator[Symbol]:
    """Text is far quicker to search than a tree."""
    lines, word = survey.sources[side].content(path).splitlines(), name.encode()
    return (s for s in survey.symbols(side, path) if word in s.as_written(lines))


def used_as(symbol: Symbol) -> str:
    """Special methods are reached through their class."""
    is_implicit = symbol.name.endswith("__") or symbol.name == LOOSE_STATEMENTS
    return symbol.owner.rpartition(".")[2] if is_implicit and symbol.owner else symbol.name


def functions_using(survey: Survey, side: Side, symbol: Symbol) -> dict[Symbol, set[int]]:
    """The functions that read a constant, also through other constants, and on which lines."""
    found: dict[Symbol, set[int]] = {}
    constants = [symbol]
    for constant in constants:
        for user in direct_users(survey, side, constant):
            if user.function:
                found.setdefault(user, set()).update(user.mentions[used_as(constant)])
            elif user not in constants and len(constants) < 10:
                constants.append(user)
    if not found:  # a class's bases and fields, or loose statements, act on what lies around them
        scopes = (symbol.qualified, symbol.owner)
        neighbours = [other for other in survey.symbols(side, symbol.path) if other.function]
        for scope in scopes:
            found = found or {other: {other.line} for other in neighbours if other.owner == scope}
    return dict(list(found.items())[:_MOST_USERS])


@cache
def is_kept_to_itself(survey: Survey, symbol: Symbol) -> bool:
    """On base, in a package that says what it offers: used inside, and named in no __init__.py,
    __all__, test or page."""
    sources, name = survey.sources[Side.BASE], symbol.owner or symbol.name
    folders = filter(sources.layout.is_package, folders_above(symbol.path))
    packages = [f"{folder}/__init__.py" for folder in folders]
    if not packages or len(survey.symbols(Side.BASE, packages[-1])) <= 2:
        return False
    text = sources.text(symbol.path).replace('"', "'")
    is_offered = sources.mentioning(name, packages) or ("__all__" in text and f"'{name}'" in text)
    pages = [p for p in sources.layout.paths if p.endswith((".md", ".rst"))][:_MOST_PAGES]
    shown_as = name if symbol.name.startswith("_") else symbol.name
    is_shown = sources.mentioning(shown_as, sources.layout.test_modules + pages)
    return not (is_offered or is_shown) and bool(direct_users(survey, Side.BASE, symbol))
