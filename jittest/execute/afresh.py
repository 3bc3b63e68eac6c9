"""The oracle's last round: a new interpreter for each side, in one and the same folder."""

from contextlib import nullcontext
from dataclasses import replace
from posixpath import basename

from jittest.change.sources import Side
from jittest.execute import checkout
from jittest.execute.bench import Bench, Tree
from jittest.execute.hearing import Session
from jittest.execute.lanes import wait_until_ready
from jittest.execute.runs import Run
from jittest.execute.trial import Judgement, Trial

Round = dict[Side, dict[str, Run]]  # by test


class NewInterpreters:
    """Both start at once, and take turns in the folder. Base imports only the test framework until
    head has ended and its files are gone."""

    def __init__(self, bench: Bench, trial: Trial, number: int = 1) -> None:
        self._bench, self._trial, self._number = bench, trial, number
        self._folder = bench.new_folder()
        self._base, self._head = trial.trees
        self._workers = {
            tree: bench.launch(self._folder, hash_seed=number) for tree in (self._head, self._base)
        }
        self._has_begun = False

    def begin(self) -> None:
        """Head's turn, as far as it goes before the tests are known."""
        if not self._has_begun:
            self._has_begun = True
            self._move_in(self._head)

    def run(self, judgements: list[Judgement]) -> Round:
        """This uses the interpreters up."""
        groups = _groups(judgements)
        self.begin()
        on_head = self._take_turn(self._head, groups)
        self._move_in(self._base)
        return {Side.HEAD: on_head, Side.BASE: self._take_turn(self._base, groups)}

    def _move_in(self, tree: Tree) -> None:
        checkout.duplicate(self._bench.folder(tree), self._folder)
        checkout.lay_over(self._folder, self._trial.files)
        self._bench.begin(self._workers[tree], tree.code, self._folder)

    def _take_turn(self, tree: Tree, groups: list[list[Judgement]]) -> dict[str, Run]:
        worker, runs = self._workers[tree], {}
        wait_until_ready(worker, tree)
        for group in groups:
            with worker.fork() if len(groups) > 1 else nullcontext():
                session = Session(worker, _least_to_collect(group))
                for judgement in group:
                    run = session.run(judgement, tree.code, self._trial.limit)
                    runs[judgement.test] = replace(run, interpreter=self._number)
        worker.close()
        checkout.empty(self._folder)
        return runs


def _groups(judgements: list[Judgement]) -> list[list[Judgement]]:
    """One collection will do, unless a file may not load or two have the same name."""
    paths = dict.fromkeys(each.path for each in judgements)
    if all(each.was_loaded for each in judgements) and len(set(map(basename, paths))) == len(paths):
        return [judgements]
    return [[each for each in judgements if each.path == path] for path in paths]


def _least_to_collect(judgements: list[Judgement]) -> list[str]:
    """Their classes and functions, which pytest cannot look for in a file that does not load."""
    depth = 2 if all(each.was_loaded for each in judgements) else 1
    parts = (each.test.partition("[")[0].split("::")[:depth] for each in judgements)
    return list(dict.fromkeys(map("::".join, parts)))
