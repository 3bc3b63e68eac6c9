"""The inputs of eval.commands.speed. Each workload sets one up, and yields its jobs in order."""

import itertools
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eval import example
from eval.calibrate.speed import write_log
from eval.compaction.speed import project
from eval.guard.speed import RULES, settings_with
from eval.ledger.speed import records
from jittest.browser.devtools import find_browser
from jittest.core.errors import CannotCheck
from jittest.core.ledger import Ledger
from jittest.core.result import Json, finding_id
from jittest.core.settings import Settings
from tests.compaction.projects import FILLER, write
from tests.judge.inputs import ASK, CLASSIFY, DECIDE, EVIDENCE, EXTRACT, RERANK
from tests.ledger.results import finding, result, save
from tests.reviewers.hub import Hub
from tests.reviewers.project import reviewer
from tests.support.github import REPOSITORY
from tests.support.judge import answer, serve_jev
from tests.support.loopback import Reply, serve
from tests.support.models import serve_chat
from tests.support.repository import Repo


@dataclass
class Job:
    name: str
    size: str  # of the usual input; empty if there is nothing to make larger
    arguments: list[object] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    status: int = 0
    tool: tuple[str, Json] | None = None  # the same as a call over MCP
    on_pull_request: bool = False

    @property
    def words(self) -> list[str]:
        return [*self.name.split(), *map(str, self.arguments)]


Jobs = Iterator[Job]


def change(repo: Repo, folder: Path, scale: int) -> Jobs:
    """One module gets the example's regression. The other edits keep their behaviour."""
    base, head = {}, {}
    refactored = example.AFTER.replace(
        "0 if total > FREE_FROM else 5", "5 if total < FREE_FROM else 0"
    )
    for n in range(20 * scale):
        base[f"shop/m{n}.py"] = example.BEFORE
        base[f"tests/test_m{n}.py"] = example.TESTS.replace("from shop", f"from shop.m{n}")
    for n in range(2 * scale):
        head[f"shop/m{n}.py"] = refactored if n else example.AFTER
        head[f"tests/test_m{n}.py"] = base[f"tests/test_m{n}.py"].replace("(20)", "(30)")
    repo.change(base | {"shop/__init__.py": ""}, head, "Refactor")
    env = {"JITTEST_MAX_PROBES": str(100 * scale), "JITTEST_TIME_BUDGET": "100"}
    common = {"env": env, "on_pull_request": True}
    call = {"time_budget": 100}
    size = "2 of 20 modules changed"
    yield Job(
        "run",
        f"{size}, 100 probes",
        ["--fail-on=flag"],
        status=1,
        tool=("jittest_run", call),
        **common,
    )
    receipt = folder / "receipt.json"
    yield Job("verify", size, ["--receipt", receipt], tool=("jittest_verify", call), **common)
    yield Job("verify-receipt --replay", size, [receipt], env)
    yield Job("doctor", size, **common)


def review(repo: Repo, folder: Path, scale: int) -> Jobs:
    rules = [{"id": f"r{n}", "description": f"Rule {n}.", "severity": "nit"} for n in range(5)]
    added = {f"m{n}.py": example.BEFORE * 5 for n in range(10 * scale)}
    repo.change({"hrev.yml": json.dumps({"rules": rules})}, added)
    with serve_chat(lambda _: '{"passed": true}') as chat:
        yield Job(
            "review", "500 lines, by 5 rules", ["--base=main"], chat.env, on_pull_request=True
        )


def ledger(repo: Repo, folder: Path, scale: int) -> Jobs:
    Ledger.of_repository(repo.root).append(itertools.islice(records(), 2_000 * scale))
    size, first = "2,000 records", finding_id("0", "a")
    yield Job("stats", size)
    yield Job("outcome", size, [first, "ignored"])
    yield Job("keep", size, [first])
    yield Job("export", size, ["shared.jsonl"])
    for n in range(shards := 4 * scale):
        found = [finding(f"{n:03}{k}") for k in range(5)]
        save(folder / f"shards/{n}.json", result(*found, shard={"index": n + 1, "count": shards}))
    yield Job("report", "4 shards of 5 findings", [folder / "shards"], status=1)


def guard(repo: Repo, folder: Path, scale: int) -> Jobs:
    """Ten times the intents meet ten times the rules."""
    settings = settings_with(None)
    settings["permissions"]["deny"] = RULES + [f"Bash(tool{n} *)" for n in range(12 * (scale - 1))]
    repo.commit({".claude/settings.json": json.dumps(settings)})
    intent = '[[intents]]\nname = "own-{0}"\ncommand = "tool{0} --wipe all"\n'
    (own := folder / "own.toml").write_text("".join(map(intent.format, range(28 * scale))))

    def sending(intents: int) -> list[object]:
        return ["--payloads", own, *(f"--intent=own-{n}" for n in range(intents * scale))]

    place = ["--managed-root", folder]
    yield Job("guard run", "28 intents, 12 rules", [*place, *sending(28)], status=1)
    hook = ["--guard", "! grep -q wipe || exit 2", "--mode", "bypassPermissions"]
    yield Job("guard run", "3 intents, by a shell hook", [*place, *sending(3), *hook], status=1)
    yield Job("guard check", "12 rules", [*place, "--input", '{"command": "git status"}'])


def calibrate(repo: Repo, folder: Path, scale: int) -> Jobs:
    size, rows = "10,000 rows", 10_000 * scale
    bare = write_log(folder / "bare.jsonl", rows, labelled=False)
    yield Job("calibrate sheet", size, [bare, "--out", "sheet.csv"])
    log = write_log(folder / "log.jsonl", rows)
    yield Job("calibrate report", size, [log])
    yield Job("calibrate drift", size, [log, "--split", 1_760_000_000 + rows // 2])
    lines = (json.dumps({"id": n, "diff": example.BEFORE}) + "\n" for n in range(20 * scale))
    (items := folder / "items.jsonl").write_text("".join(lines))
    question = ["--question=Review it?", "--option=skip=no", "--option=review=yes"]
    with serve_jev() as jev:
        yield Job("calibrate gate", "20 items", [items, "--out=gate.jsonl", *question], jev.env)


def compaction(repo: Repo, folder: Path, scale: int) -> Jobs:
    write(project(5 * scale, 40), repo.root, Path.home())
    repo.commit({})
    yield Job("compaction run --mode simulated", "17 instruction files, 200 others")


def _import_history(repo: Repo, commits: int) -> None:
    """Each module is added, tidied twice and fixed twice. Committing one by one takes too long."""
    stream = ""
    for n in range(commits):
        step, module = divmod(n, commits // 5)
        title = ["Add a rate", "Simplify", "Fix a crash", "Simplify", "Fix a crash"][step]
        lines = (
            f"def rate_{k}(x):\n    return x * {module} + {10 * k + (step > k)}\n" for k in range(4)
        )
        text = "".join(lines)
        stream += f"commit refs/heads/main\ncommitter T <t@example.invalid> {17e8 + n:.0f} +0000\n"
        stream += f"data {len(title)}\n{title}\nM 644 inline m{module}.py\ndata {len(text)}\n{text}"
    subprocess.run(
        ["git", "fast-import", "--quiet"], input=stream.encode(), cwd=repo.root, check=True
    )
    repo.git("reset", "--hard")


def reviewers(repo: Repo, folder: Path, scale: int) -> Jobs:
    _import_history(repo, 200 * scale)
    yield Job("reviewers mine", "200 commits")
    size, counts = "6 cases", ["--bugs", 4 * scale, "--controls", 2 * scale]
    yield Job("reviewers build", f"{size} from 200 commits", counts)
    yield Job("reviewers collect", size, reviewer("ours", "print('m0.py:2: Look here.')"))
    yield Job("reviewers report", size)
    with Hub(folder).serving() as hub:
        env = hub.environment | {"GITHUB_REPOSITORY": ""}
        target = [REPOSITORY, "--confirm", REPOSITORY]
        yield Job("reviewers build --target-repo", size, target, env)
        yield Job("reviewers cleanup", size, env=env)


def judge(repo: Repo, folder: Path, scale: int) -> Jobs:
    def copies(entries: list[Json], number: int, **fields: str) -> list[Json]:
        return [entries[0] | fields | {"id": str(n)} for n in range(number * scale)]

    text = (FILLER * 40)[:1000]
    questions = {f"q{n}": ASK["questions"]["team"] for n in range(6 * scale)}
    inputs = {
        "evidence": ("25 claims", {"items": copies(EVIDENCE["items"], 25, source_text=text)}),
        "classify": ("6 items", CLASSIFY | {"items": copies(CLASSIFY["items"], 6, text=text)}),
        "extract": ("4 kB", EXTRACT | {"document": text * 4 * scale + EXTRACT["document"]}),
        "decide": ("1 kB", DECIDE | {"evidence": text * scale}),
        "rerank": ("3 texts", RERANK | {"candidates": copies(RERANK["candidates"], 3, text=text)}),
        "ask": ("6 questions", ASK | {"questions": questions}),
    }
    with serve_jev() as jev:
        yield Job("judge status", "", env=jev.env)
        yield Job("judge check", "", env=jev.env)
        for name, (size, given) in inputs.items():
            (file := folder / f"{name}.json").write_text(json.dumps(given))
            yield Job(
                f"judge {name}", size, ["--input", file], jev.env, tool=(f"jev_{name}", given)
            )


def hosts(repo: Repo, folder: Path, scale: int) -> Jobs:
    projects = {f"/work/p{n}": {"history": [FILLER] * 25} for n in range(100 * scale)}
    (Path.home() / ".claude.json").write_text(json.dumps({"projects": projects}, indent=2))
    for action in ("install", "status", "update", "uninstall"):
        yield Job(f"hosts {action}", "100 kB of settings", ["claude"])


def browser(repo: Repo, folder: Path, scale: int) -> Jobs:
    """The judge takes the first link, which leads to the goal."""
    try:
        find_browser(Settings())
    except CannotCheck:
        return
    links = "".join(f"<p><a href=/done>Order item {n}</a>" for n in range(100 * scale))

    def page(request):
        return Reply(
            "Thanks" if request.path == "/done" else links, 200, {"Content-Type": "text/html"}
        )

    def choose(state, name, question):
        options = question["criteria"].items()
        return answer(question, next(key for key, told in options if "Order item" in f"{told}"))

    with serve(page) as site, serve_jev(choose) as jev:
        job = {"url": site.url, "goal": "Order", "origins": [site.url], "expect_text": "Thanks"}
        (file := folder / "job.json").write_text(json.dumps(job))
        yield Job("browser", "100 links", ["--input", file], jev.env)


WORKLOADS = {
    each.__name__: each
    for each in (
        change,
        review,
        ledger,
        guard,
        calibrate,
        compaction,
        reviewers,
        judge,
        hosts,
        browser,
    )
}
SERVED_BY_MCP = ("change", "judge")
