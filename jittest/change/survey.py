"""Everything that can be known of a change without running it."""

from collections.abc import Sequence
from functools import cache, cached_property

from jittest.change.diff import FileDiff, parse_diff
from jittest.change.layout import IGNORED, folders_above, is_other_code, matches
from jittest.change.revisions import Change
from jittest.change.sources import Side, Sources, parse
from jittest.change.symbols import LOOSE_STATEMENTS, Symbol, symbols_of
from jittest.change.targets import Target, find_targets


class Survey:
    def __init__(self, change: Change, ignore: Sequence[str] = ()) -> None:
        self.change = change
        self.trees = {Side.BASE: change.base, Side.HEAD: change.head}
        parse_once = cache(parse)  # most files are the same on both sides
        self.sources = {
            side: Sources(change.repository, tree, parse_once) for side, tree in self.trees.items()
        }
        self.files = parse_diff(change.repository.diff(change.base, change.head, "--"))
        self._ignore = (*IGNORED, *ignore)
        self._symbols: dict[tuple[Side, str], list[Symbol]] = {}

    def is_test(self, path: str) -> bool:
        return any(sources.layout.is_test(path) for sources in self.sources.values())

    def is_ignored(self, path: str) -> bool:
        return matches(path, self._ignore)

    @cached_property
    def test_files(self) -> list[FileDiff]:
        return [file for file in self.files if self.is_test(file.path)]

    @cached_property
    def ignored_files(self) -> list[str]:
        paths = [file.path for file in self.files if not self.is_test(file.path)]
        return [path for path in paths if path.endswith(".py") and self.is_ignored(path)]

    @cached_property
    def product_files(self) -> list[FileDiff]:
        others = [file for file in self.files if not self.is_test(file.path)]
        return [file for file in others if not self.is_ignored(file.path)]

    @cached_property
    def targets(self) -> list[Target]:
        python = [file for file in self.product_files if file.path.endswith(".py")]
        return find_targets(python, self.sources)

    @cached_property
    def comparable(self) -> frozenset[Target]:
        """The targets for which there is behaviour on base to compare with."""
        return frozenset(filter(self._has_behaviour_on_base, self.targets))

    def _has_behaviour_on_base(self, target: Target) -> bool:
        """Something new can too: it may hide what its class inherits, or act on import."""
        symbol = target.symbol
        if target.base or symbol.path not in self.sources[Side.BASE].layout.paths:
            return bool(target.base)
        if symbol.name == LOOSE_STATEMENTS:
            return True
        neighbours = self.symbols(Side.BASE, symbol.path)
        owner = next((other for other in neighbours if other.qualified == symbol.owner), None)
        if not owner:
            return False
        sources = self.sources[Side.BASE]
        may_inherit = "(" in owner.text and sources.mentioning(symbol.name, sources.layout.sources)
        return symbol.name.endswith("__") or bool(may_inherit)

    @property
    def other_code(self) -> list[str]:
        """Existing source in other languages that the change edits."""
        return [f.path for f in self.product_files if f.old_path and is_other_code(f.path)]

    @property
    def package_data(self) -> list[str]:
        layout = self.sources[Side.BASE].layout
        return [
            file.path
            for file in self.product_files
            if file.old_path
            and not (file.path.endswith((".py", ".pyi", ".md", ".rst")) or is_other_code(file.path))
            and any(map(layout.is_package, folders_above(file.path)))
        ]

    def symbols(self, side: Side, path: str) -> list[Symbol]:
        if (side, path) not in self._symbols:
            module = self.sources[side].module_or_empty(path)
            self._symbols[side, path] = list(symbols_of(module, path).values())
        return self._symbols[side, path]
