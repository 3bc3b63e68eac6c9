"""One `compaction run`: for each agent, find its sources, observe them, and report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from jittest.compaction import report, simulation
from jittest.compaction.agents import Agent
from jittest.compaction.observations import Fate, Mode, Observations
from jittest.compaction.project import Project
from jittest.compaction.sources import Kind, Setup, Source
from jittest.compaction.summarizers import Summarizer
from jittest.core.errors import CannotCheck
from jittest.core.result import Finding, Json, Result
from jittest.core.settings import Settings
from jittest.core.text import count, shorten
lazy from jittest.compaction.real import RealModel
lazy from jittest.compaction.trials import Trials, sessions_for
lazy from jittest.execute.sandbox.selfcheck import checked_sandbox

_NO_EVIDENCE = (
    "A simulation is no evidence about {agent}: it applies loading rules seen on one version, "
    "and runs no hook. With the CLI installed, --mode wire measures."
)
_JUDGED_CHARACTERS = 8000


@dataclass
class Check:
    project: Project
    settings: Settings
    mode: Mode | None  # None is wire where the CLI is installed
    rounds: int
    trials: int
    summarizers: Mapping[str, Summarizer]
    real: RealModel | None
    result: Result = field(default_factory=lambda: Result("compaction", ""))
    _about: dict[str, Source] = field(default_factory=dict)  # by the id of a finding

    def run(self, agents: list[Agent], dry_run: bool) -> Result:
        self.result.data = {"rounds": self.rounds, "agents": [], "sources": [], "summarizers": []}
        outcomes = [self._run_agent(agent, dry_run) for agent in agents]
        if self.real:
            self.result.data["model"] = self.real.name or None
            self.result.data["cost_usd"] = self.real.budget.spend.cost_usd
            outcomes.append(f"Spent: {self.real.budget.spend}.")
        self.result.summary = " ".join(outcomes)
        return self.result

    def evidence(self, finding: Finding) -> Json | None:
        """What a judge is shown. Of a hook there is only its command, which does not tell."""
        source = self._about[finding.id]
        if source.kind is Kind.HOOK:
            return None
        text = shorten(source.text, _JUDGED_CHARACTERS)
        return {"file": source.path, "finding": finding.title, "text": text}

    def _run_agent(self, agent: Agent, dry_run: bool) -> str:
        """Returns a sentence for the summary."""
        mode = self.mode or (Mode.WIRE if agent.is_installed else Mode.SIMULATED)
        try:
            setup = agent.find_sources(self.project)
            self.result.notes += setup.notes
            if dry_run:
                return self._plan(agent, setup, mode)
            return self._report(agent, setup, self._observe(agent, setup, mode))
        except CannotCheck as error:  # what was learnt of another agent, or paid for, still stands
            self.result.errors.append(error.in_one_line)
            return f"{agent.title} was not checked."

    def _plan(self, agent: Agent, setup: Setup, mode: Mode) -> str:
        self.result.sections.append(report.plan_section(agent.title, setup.sources))
        self.result.data["agents"].append({"name": agent.name, "mode": mode})
        self.result.data["sources"] += [report.source_json(agent, s, None) for s in setup.sources]
        plan = f"{agent.title}: {count(len(setup.sources), 'source')} to check in {mode} mode"
        if mode is not Mode.SIMULATED:
            self.result.notes += [f"{agent.title} would run: {h.command}" for h in setup.hooks]
        if mode is Mode.REAL:
            sessions = self.trials * len(list(sessions_for(setup.sources)))
            plan += f", with {count(2 * self.rounds * sessions, 'model call')}"
        return f"{plan}."

    def _observe(self, agent: Agent, setup: Setup, mode: Mode) -> Observations:
        if mode is Mode.SIMULATED:
            return simulation.apply_rules(setup.sources, self.rounds)
        trials = Trials(agent, setup, checked_sandbox(self.settings), self.rounds, self.real)
        return trials.run(self.project, self.trials)

    def _report(self, agent: Agent, setup: Setup, seen: Observations) -> str:
        result, sources = self.result, setup.sources
        for source, finding in report.findings(agent, sources, seen).items():
            self._about[finding.id] = source
            result.findings.append(finding)
        result.sections.append(report.survival_section(agent, sources, seen))
        result.notes += seen.notes
        described = {"name": agent.name, "mode": seen.mode, "version": seen.version or None}
        result.data["agents"].append(described)
        result.data["sources"] += [report.source_json(agent, source, seen) for source in sources]
        if seen.mode is Mode.SIMULATED:
            result.notes.append(_NO_EVIDENCE.format(agent=agent.title))
            self._compare_summarizers(agent, simulation.left_to_summary(sources))
        fates = Counter(map(seen.fate, sources))
        others = "".join(f", {n} {fate}" for fate, n in fates.items() if fate is not Fate.SURVIVES)
        kept = f"{fates[Fate.SURVIVES]} of {count(len(sources), 'source')} kept"
        return f"{agent.title} ({seen.mode}): {kept}{others}."

    def _compare_summarizers(self, agent: Agent, left: list[Source]) -> None:
        if not left:
            return
        sizes = self.rounds, self.trials, self.settings.seed
        tried = {
            name: simulation.try_summarizer(summarize, left, *sizes)
            for name, summarize in self.summarizers.items()
        }
        self.result.sections.append(report.summarizer_section(agent, left, tried, self.rounds))
        self.result.data["summarizers"] += [
            {
                "agent": agent.name,
                "name": name,
                "rounds": [r.to_json() for r in seen.survival(left)],
            }
            for name, seen in tried.items()
        ]
