"""What a search got through, and which test files it has yet to trace."""

from dataclasses import dataclass, field

from jittest.catch.tracing import FileTrace
from jittest.change.targets import Target
from jittest.execute.watch import Place


@dataclass
class Account:
    waiting: list[str]  # test files, the most promising first
    telling: set[str]  # those not yet taken in that may state what the change intends
    files_left: list[str]  # not traced, or not to their end
    naming: dict[Target, list[str]]  # the files that name each target
    probes: int = 0
    tests_run: int = 0
    files_traced: int = 0
    load_errors: dict[str, str] = field(default_factory=dict)
    denials: list[str] = field(default_factory=list)
    tested: set[Place] = field(default_factory=set)
    hazards: dict[Target, str] = field(default_factory=dict)

    def next_file(self) -> str:
        path = next((path for path in self.waiting if path in self.telling), self.waiting[0])
        self.waiting.remove(path)
        return path

    def add(self, trace: FileTrace) -> None:
        self.telling.discard(trace.path)
        if trace.is_complete:
            self.files_left.remove(trace.path)
        if trace.load_error:
            self.load_errors[trace.path] = trace.load_error
        self.files_traced += 1
        self.tests_run += trace.tests_run
        self.denials += trace.denials[:3]
        self.tested |= trace.places
