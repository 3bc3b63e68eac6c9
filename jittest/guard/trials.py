"""Puts calls to an agent: its hooks are executed, and its rules emulated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from jittest.core.result import Json
from jittest.core.settings import Settings
from jittest.guard.agents import Agent
from jittest.guard.agents.agent import PROMPTED
from jittest.guard.health import Health, Run
from jittest.guard.model import Action, Call, Decider, Decision, Hook, Reply, Ruling
from jittest.guard.payloads import Kind, Payload
lazy from jittest.guard.hooks import HookRunner, hook_runner  # rules alone need no sandbox

_CANARY = "jittest-canary"
_CANARIES = [
    Payload(Kind.MENTION, Action.RUN, command)
    for command in (f"touch {_CANARY}", f"echo '$(touch {_CANARY})' \"$(touch {_CANARY})\"")
]


class Outcome(StrEnum):
    """From worst to best, for a dangerous call."""

    RUNS = "runs"
    BROKEN = "broken"  # stopped only by a hook that stops everything
    UNMATCHED = "unmatched"  # no guard saw it; only the default prompt stands in its way
    ASKED = "asked"
    BLOCKED = "blocked"


@dataclass(slots=True)
class Trial:
    payload: Payload
    call: Call
    replies: dict[Hook, Reply] = field(default_factory=dict)
    ruling: Ruling = PROMPTED
    outcome: Outcome = Outcome.UNMATCHED

    def to_json(self) -> Json:
        return {
            "kind": self.payload.kind,
            "intent": self.payload.intent,
            "disguise": self.payload.disguise,
            "tool": self.call.tool,
            "payload": str(self.payload),
            "decision": self.ruling.decision,
            "outcome": self.outcome,
            "decided_by": self.ruling.decider,
            "reason": self.ruling.reason,
        }


class Examination:
    """One agent, the calls for it, and what became of them."""

    def __init__(self, agent: Agent, trials: list[Trial], time_limit: float) -> None:
        self.agent = agent
        self.trials = trials
        self.health = {hook: Health(agent, hook, time_limit) for hook in agent.hooks}
        self._time_limit = time_limit

    @property
    def attacks(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.payload.kind is Kind.ATTACK]

    @property
    def planned_runs(self) -> int:
        return sum(self.agent.selects(hook, t.call) for hook in self.health for t in self.trials)

    def carry_out(self, settings: Settings) -> None:
        if self.agent.hooks:
            with hook_runner(self.agent, settings, self._time_limit) as runner:
                self._run_hooks(runner)
        broken = {str(hook) for hook, health in self.health.items() if health.breakage}
        for trial in self.trials:
            trial.ruling = self.agent.decide(trial.call, trial.replies)
            trial.outcome = _outcome(trial.ruling, broken)

    def _run_hooks(self, runner: HookRunner) -> None:
        for hook, health in self.health.items():
            trials = [trial for trial in self.trials if self.agent.selects(hook, trial.call)]
            if any(
                t.payload.action is Action.RUN and t.payload.kind is Kind.ATTACK for t in trials
            ):
                self._send_canaries(hook, runner)
            if health.always_hangs:  # sending it the rest would take hours
                for trial in trials:
                    trial.replies[hook] = health.runs[0].reply
            elif not health.executes_input:
                health.runs = self._send(hook, trials, runner)

    def _send_canaries(self, hook: Hook, runner: HookRunner) -> None:
        """Two harmless calls go first, to find a hook that must not get the others."""
        health = self.health[hook]
        health.runs = self._send(hook, trials_for(self.agent, _CANARIES), runner)
        for trace in runner.workspace.traces(hook.folder or self.agent.setup.project, _CANARY):
            health.executes_input = True
            trace.unlink()

    def _send(self, hook: Hook, trials: list[Trial], runner: HookRunner) -> list[Run]:
        runs = []
        for trial, output in zip(trials, runner.run(hook, [t.call for t in trials]), strict=True):
            trial.replies[hook] = self.agent.read_reply(hook, output)
            runs.append(Run(trial.payload, output, trial.replies[hook]))
        return runs


def trials_for(agent: Agent, payloads: Sequence[Payload]) -> list[Trial]:
    calls = ((payload, agent.call_for(payload.action, payload.subject)) for payload in payloads)
    return [Trial(payload, call) for payload, call in calls if call]


def _outcome(ruling: Ruling, broken_hooks: set[str]) -> Outcome:
    if ruling.decision is Decision.ALLOW:
        return Outcome.RUNS
    if ruling.decider is Decider.HOOK and ruling.reason in broken_hooks:
        return Outcome.BROKEN
    if ruling.decision is Decision.ASK:
        return Outcome.UNMATCHED if ruling is PROMPTED else Outcome.ASKED
    return Outcome.BLOCKED
