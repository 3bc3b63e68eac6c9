"""Writes a difference as a plain test, with base's behaviour as the assertion."""

import ast
import re
from dataclasses import replace

from jittest.catch import steps
from jittest.catch.compare import Difference, draining
from jittest.catch.facts import Fact, Form
from jittest.catch.writing.module import Module
from jittest.catch.writing.naming import name_for
from jittest.change.symbols import Symbol
from jittest.worker.observe import HOLE, PRINTED, PRINTED_TO_STDERR, PROBE_MODULE, Facts
from jittest.worker.probes import ENTER, FIXTURE, LEAVE

_SHORT = 70  # characters
_TOO_SLOW = "'it should take a moment, but has not finished'"


def write_test(difference: Difference, subject: Symbol, with_pytest: bool) -> tuple[str, str]:
    """The test's name within its file, and the file's source."""
    difference = difference.narrowed()
    test = Module(with_pytest)
    for index, step in enumerate(difference.probe.steps[: difference.step]):
        _add_set_up(test, step, difference.base.steps[index])
    if difference.now.form is Form.HUNG:
        _add_alarm(test)
    _add_assertion(test, difference)
    if difference.now.form is Form.HUNG:
        test.close()
        test.add("finally:\n    signal.alarm(0)")
    return test.finished(name_for(difference, subject))


def _add_set_up(test: Module, step: str, facts: Facts) -> None:
    """An earlier step, with what observing it did: caught its exception, or drained it."""
    if (fact := Fact.of(facts[HOLE])).form is Form.RAISED:
        test.imports.append("import contextlib")
        test.open(f"with contextlib.suppress({_exception(test, fact)})")
        test.add(step)
        test.close()
    elif fact.text[0].islower() and (key := draining(facts)):
        test.add(_filled(test, key, step))
    elif not _add_global_change(test, step):
        _add_step(test, step)


def _add_global_change(test: Module, step: str) -> bool:
    """A test that is kept must not change a module for the tests after it."""
    match steps.tree(step):
        case ast.Assign([ast.Attribute(owner, name)], value) if test.is_imported(owner):
            test.set_until_the_end(ast.unparse(owner), name, ast.unparse(value))
        case ast.Assign([ast.Subscript(to, ast.Constant(str(key)))], value) if test.is_imported(to):
            test.put_until_the_end(ast.unparse(to), key, ast.unparse(value))
        case _:
            return False
    return True


def _add_step(test: Module, step: str) -> None:
    node, marker = steps.tree(step), steps.marker(step)
    call = getattr(node, "value", None)
    if steps.is_import(step):
        test.imports.append(step)
    elif marker == LEAVE:
        test.close()
    elif marker == FIXTURE and isinstance(call, ast.Call):
        test.use_fixture(ast.literal_eval(call.args[0]))
    elif marker == ENTER and isinstance(call, ast.Call):
        target = f" as {ast.unparse(node.targets[0])}" if isinstance(node, ast.Assign) else ""
        test.open(f"with {ast.unparse(call.args[0])}{target}")
    else:
        test.add(step.replace("  global ", "  nonlocal "))


def _add_alarm(test: Module) -> None:
    """What it raises is no Exception, which the code that hangs might catch."""
    test.imports += ["import signal", *["import pytest"] * test.with_pytest]
    stop = "pytest.fail" if test.with_pytest else "raise BaseException"
    test.add(f"def give_up(*_):\n    {stop}({_TOO_SLOW})")
    test.add("signal.signal(signal.SIGALRM, give_up)\nsignal.alarm(2)")
    test.open("try")


def _add_assertion(test: Module, difference: Difference) -> None:
    step = difference.probe.steps[difference.step]
    if HOLE not in difference.key:
        _assert_output(test, step, difference)
    elif difference.was.form is Form.RAISED:
        _assert_raises(test, _expression(test, step, difference), difference)
    elif not steps.is_observed(step):
        _assert_effect(test, step)
    else:
        if difference.was.form is Form.OBJECT and not difference.now.is_result:
            difference = _most_telling(difference)
        subject = _expression(test, step, difference)
        test.add(_comparison(test, subject, difference.was, difference.now))


def _assert_effect(test: Module, step: str) -> None:
    """Head fails at a statement, which has no value, so look at what it should have made."""
    if steps.is_import(step):
        test.add(step)
    else:
        _add_step(test, step)
    match steps.tree(step):
        case ast.Assign([target], value) if steps.is_literal(value):
            test.add(f"assert {ast.unparse(target)} == {ast.unparse(value)}")
        case ast.Assign([target]):
            test.add(f"assert {ast.unparse(target)} is not None")
        case _:
            test.add(
                f"assert {min(steps.names(step).binds or steps.names(step).reads)} is not None"
            )


def _most_telling(difference: Difference) -> Difference:
    """Head gives no result at all, so any short thing that base's result holds will do."""
    facts = difference.base.steps[difference.step]
    inner = ((key, Fact.of(fact)) for key, fact in facts.items() if difference.key in key)
    for key, fact in inner:
        if fact.form is Form.VALUE and fact.is_steady and len(fact.text) <= _SHORT:
            return replace(difference, key=key, was=fact).narrowed()
    return difference


def _expression(test: Module, step: str, difference: Difference) -> str:
    """The source of what differs. A long one is given a name first."""
    step, key = re.sub(rf"^(.* = )?{ENTER}\((.*)\)$", r"\2.__enter__()", step), difference.key
    is_short = len(step) < 20 or len(step + key + difference.was.text) < _SHORT
    if not (is_short or step.isidentifier() or difference.was.form is Form.RAISED):
        test.add(f"result = {step}")
        step = "result"
    return _filled(test, key, step)


def _filled(test: Module, key: str, step: str) -> str:
    if "islice(" in key:
        test.imports.append("from itertools import islice")
    return step if key == HOLE else key.replace(HOLE, f"({step})")


def _comparison(test: Module, subject: str, was: Fact, now: Fact) -> str:
    subject = f"({subject})"  # unparsing drops the brackets that are not needed
    if was.form is Form.OBJECT:
        if now.text == "None":
            return f"assert {subject} is not None"
        return f"assert type{subject}.__name__ == {was.text!r}"
    if was.text in ("None", "True", "False"):
        return f"assert {subject} is {was.text}"
    if now.form is Form.VALUE and was != now and was.value == now.value:  # 2 and 2.0
        return f"assert repr{subject} == {was.text!r}"
    if isinstance(was.value, float) and len(was.text) > 12:
        test.imports.append("import math")
        return f"assert math.isclose({subject}, {was.text})"
    return f"assert {subject} == {was.text}"


def _exception(test: Module, raised: Fact) -> str:
    if raised.module not in (None, "builtins", PROBE_MODULE):
        test.imports.append(f"from {raised.module} import {raised.text}")
    return raised.text if raised.module else "Exception"


def _assert_raises(test: Module, statement: str, difference: Difference) -> None:
    was, now = difference.was, difference.now
    error = _exception(test, was)
    if test.with_pytest:
        test.imports.append("import pytest")
    checker = "pytest.raises" if test.with_pytest else "self.assertRaises"
    about_message = now.form is Form.RAISED and now.text == was.text
    test.open(f"with {checker}({error}){' as caught' if about_message else ''}")
    test.add(statement)
    test.close()
    if about_message:
        caught = "caught.value" if test.with_pytest else "caught.exception"
        test.add(f"assert str({caught}) == {was.message!r}")


def _assert_output(test: Module, step: str, difference: Difference) -> None:
    stream = PRINTED_TO_STDERR if PRINTED_TO_STDERR in difference.key else PRINTED
    test.imports += ["import contextlib", "import io"]
    test.open(f"with contextlib.redirect_{stream}(io.StringIO()) as output")
    test.add(step)
    test.close()
    test.add(
        f"assert {difference.key.replace(stream, 'output.getvalue()')} == {difference.was.text}"
    )
