"""Rewrites the watched functions of a module so that they report to the recorder.

Unlike a trace function, this costs nothing in the rest of the project, follows threads, and sees
inside a line.
"""

from __future__ import annotations
import __future__

import ast
import re
from collections import Counter
from importlib.util import decode_source
from types import CodeType
from typing import Any

from .recorder import (
    CALLER,
    FILE_SHIFT,
    HIT,
    LINE_SHIFT,
    PLACE_OF_THE_CALLER,
    PLACE_SHIFT,
    RESULT,
    VALUE,
)

_VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.Compare)
_LEFT_ALONE = ("annotation", "returns", "pattern", "decorator_list", "type_params", "target")
_BLOCKS = ("body", "orelse", "finalbody")


def instrumented(plain: CodeType, source: bytes, watch: dict[str, Any]) -> CodeType:
    """`plain` with its watched definitions replaced. A syntax tree is slow to build, so it is built
    only of the `parts`: the first and last line of each top-level statement that holds one.

    `watch` also has the file's `number`, the first lines of its `functions` to follow and of the
    `targets` among them, and the lines in `focus`, where every value is recorded."""
    lines = decode_source(source).split("\n")
    wanted = {number for first, last in watch["parts"] for number in range(first, last + 1)}
    text = "\n".join(line * (number in wanted) for number, line in enumerate(lines, 1))
    module = ast.parse(text, plain.co_filename)
    _Rewriter(watch).find_functions(module)
    flags = plain.co_flags & __future__.annotations.compiler_flag
    parts = compile(module, plain.co_filename, "exec", flags, dont_inherit=True)
    rewritten = {_definition(each): each for each in parts.co_consts if _definition(each)}
    return plain.replace(co_consts=tuple(rewritten.get(_definition(c), c) for c in plain.co_consts))


def _definition(constant: object) -> tuple[str, int] | None:
    """Not a lambda, a comprehension or annotations, of which one line can have several."""
    if isinstance(constant, CodeType) and not re.fullmatch(r"<\w+>|__annotate__", constant.co_name):
        return constant.co_name, constant.co_firstlineno
    return None


class _Rewriter:
    def __init__(self, watch: dict[str, Any]) -> None:
        self._file = int(watch["number"]) << FILE_SHIFT
        self._functions, self._targets = set(watch["functions"]), set(watch["targets"])
        self._focus = set(watch["focus"])
        self._places: Counter[int] = Counter()
        self._line = 0
        self._in_target = False

    def find_functions(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
                if child.lineno in self._functions:
                    self._in_target = child.lineno in self._targets
                    self._statement(child)
            elif not isinstance(child, ast.expr):
                self.find_functions(child)

    def _statement(self, node: ast.AST) -> None:
        line = getattr(node, "lineno", self._line)
        for name, child in ast.iter_fields(node):
            self._line = line
            if name in _BLOCKS:
                setattr(node, name, self._block(child))
            elif name in ("handlers", "cases"):
                for clause in child:
                    self._statement(clause)
            elif not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self._field(node, name, child, line in self._focus)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            after_docstring = ast.get_docstring(node, clean=False) is not None
            node.body.insert(after_docstring, self._report(HIT, line))
            if line in self._targets:
                node.body.insert(after_docstring, self._report(CALLER, line, PLACE_OF_THE_CALLER))
        elif isinstance(node, ast.Return) and node.value and self._in_target:
            node.value = _call(RESULT, node.value.lineno, node.value)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block = []
        for statement in statements:
            is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if not is_text:
                self._statement(statement)
                block.append(self._report(HIT, statement.lineno))
            block.append(statement)
        return block

    def _field(self, node: ast.AST, name: str, child: object, record: bool) -> None:
        if name in _LEFT_ALONE:
            return
        # Conditions steer the search towards unreached lines, wherever they are.
        record = record or name in ("test", "ifs") or isinstance(node, ast.ExceptHandler)
        if isinstance(child, list):
            child[:] = [self._expression(item, record) for item in child]
        else:
            setattr(node, name, self._expression(child, record, is_callee=name == "func"))

    def _expression(self, node: Any, record: bool, is_callee: bool = False) -> Any:
        if not isinstance(node, ast.AST):
            return node
        for name, child in ast.iter_fields(node):
            self._field(node, name, child, record)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (record and is_read and isinstance(node, _VALUES)) or is_callee:
            return node
        self._places[self._line] += 1
        place = min(self._places[self._line], PLACE_OF_THE_CALLER - 1)
        return _call(VALUE, node.lineno, self._feature(self._line, place), node)

    def _report(self, name: str, line: int, place: int = 0) -> ast.stmt:
        call = _call(name, line, self._feature(line, place))
        return ast.copy_location(ast.Expr(call), call)

    def _feature(self, line: int, place: int) -> int:
        return self._file + (line << LINE_SHIFT) + (place << PLACE_SHIFT)


def _call(name: str, line: int, *arguments: int | ast.expr) -> ast.expr:
    at: dict[str, Any] = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    nodes = [ast.Constant(item, **at) if isinstance(item, int) else item for item in arguments]
    return ast.Call(ast.Name(name, ast.Load(), **at), nodes, [], **at)
