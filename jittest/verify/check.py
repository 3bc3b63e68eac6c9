"""`jittest verify`: from a change to a judgement of each test."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from jittest.change.revisions import Change
from jittest.change.survey import Survey
from jittest.core.settings import Settings
from jittest.execute.bench import open_bench
from jittest.execute.interpreter import Interpreter
from jittest.execute.oracle import Judgement
from jittest.verify.choice import Choice, SurveyWithNamedTests, edited_tests
from jittest.verify.trials import TREES, Trials


@dataclass(frozen=True)
class Verification:
    survey: Survey
    interpreter: Interpreter
    settings: Settings
    named: list[str]  # empty if the tests are the change's own
    judgements: list[Judgement]
    seconds: float


def verify(
    change: Change, settings: Settings, named: Sequence[str], started: float
) -> Verification:
    """`named` has files and node ids of head. Only a budget that the user set applies, since a
    default would leave slow tests unjudged."""
    interpreter = Interpreter(change.repository, settings.python)
    survey = SurveyWithNamedTests(change, settings.ignore, named)
    choice = Choice(list(named)) if named else edited_tests(survey)
    budget = settings.time_budget if "time_budget" in settings.origins else math.inf
    judgements = []
    if choice.names:
        with open_bench(survey, interpreter, settings, needed_first=TREES) as bench:
            judgements = Trials(bench, choice, started + budget).judge()
    seconds = round(time.monotonic() - started, 2)
    return Verification(survey, interpreter, settings, list(named), judgements, seconds)
