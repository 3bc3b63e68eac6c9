import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from jittest.core.ledger import Ledger, Outcome, finding_records, outcome_record
from jittest.core.result import Finding, Level, Result
from tests.calibrate.logs import calibrate, fill, rows_of, simulated, unlabelled, write
from tests.support.command import jittest


def kinds(done):
    return [(finding["kind"], finding["level"]) for finding in done.json["findings"]]


def test_the_scores_are_those_worked_out_by_hand():
    log = write("log.jsonl", rows_of(("skip", 0.9, 8, 2), ("review", 0.6, 21, 9)))
    found = calibrate("report", log).json
    assert found["calibration_error"] == pytest.approx(0.1)
    assert found["brier"] == pytest.approx((8 * 0.01 + 2 * 0.81 + 21 * 0.16 + 9 * 0.36) / 40)
    assert [(one["low"], one["accuracy"]) for one in found["reliability"]] == [
        (0.6, pytest.approx(0.7)),
        (0.9, pytest.approx(0.8)),
    ]
    assert [(one["threshold"], one["misses"]) for one in found["thresholds"]] == [(0.9, 2)]


def test_the_cheapest_threshold_under_the_target_is_recommended():
    rows = rows_of(("skip", 0.6, 60, 40), ("skip", 0.98, 500, 2), ("skip", 1, 1000, 0))
    done = calibrate("report", write("log.csv", rows))
    assert (done.status, done.json["recommended_threshold"]) == (0, 0.98)
    assert [one["standing"] for one in done.json["thresholds"]] == ["over", "under", "under"]


def test_a_stratified_sheet_is_weighted_back_to_the_log():
    rows = rows_of(("skip", 0.5, 0, 100), ("skip", 0.99, 4900, 0))
    log = write("log.jsonl", unlabelled(rows))
    calibrate("sheet", log, "--out", "sheet.csv")
    fill("sheet.csv", rows)
    lowest = calibrate("report", log, "--labels", "sheet.csv").json["thresholds"][0]
    assert lowest["misses"] > 10
    assert lowest["miss_rate"] == pytest.approx(0.02)


def test_following_the_advice_on_more_labels_settles_the_threshold():
    rows = rows_of(("skip", 0.6, 60, 40), ("skip", 0.98, 1500, 0), ("skip", 0.99, 900, 0))
    log = write("log.jsonl", unlabelled(rows))
    calibrate("sheet", log, "--out", "first.csv")
    fill("first.csv", rows)
    early = calibrate("report", log, "--labels", "first.csv").json
    assert early["recommended_threshold"] is None
    advice = re.search(r"--threshold \S+ --n \d+", early["summary"])[0].split()
    calibrate("sheet", log, "--labels", "first.csv", "--out", "more.csv", *advice)
    fill("more.csv", rows)
    late = calibrate("report", log, "--labels", "first.csv", "--labels", "more.csv").json
    assert late["recommended_threshold"] == float(advice[1])
    assert late["labelled"] == 100 + early["labels_needed"]


def test_one_threshold_chosen_beforehand_needs_299_clean_labels():
    rows = rows_of(("skip", 0.92, 10, 1), ("skip", 0.94, 200, 0), ("skip", 0.99, 98, 0))
    found = calibrate("report", write("log.csv", rows), "--threshold", "93%").json
    assert (found["recommended_threshold"], found["thresholds"][0]["labelled"]) == (None, 298)
    write("log.csv", rows + rows_of(("skip", 0.99, 1, 0), day="2026-01-02"))
    assert (
        calibrate("report", "log.csv", "--threshold", "93%").json["recommended_threshold"] == 0.93
    )


def test_a_threshold_that_no_skip_reaches_is_not_recommended():
    log = write("log.csv", rows_of(("skip", 0.9, 9, 1)))
    found = calibrate("report", log, "--threshold", "0.95").json
    assert (found["recommended_threshold"], found["labels_needed"]) == (None, 299)


@pytest.mark.parametrize(
    ("group", "options", "expected"),
    [
        (("review", 0.95, 60, 40), [], ("overconfident", "escalate")),
        (("review", 0.9, 830, 170), [], ("overconfident", "flag")),
        (("review", 0.6, 95, 5), [], ("underconfident", "flag")),
        (("skip", 0.99, 1950, 50), [], ("broken_promise", "escalate")),
        (("skip", 0.9, 90, 10), ["--threshold", "0.9"], ("over_target", "escalate")),
    ],
)
def test_findings(group, options, expected):
    done = calibrate("report", write("log.csv", rows_of(group)), *options)
    assert kinds(done) == [expected]
    assert done.status == (expected[1] == "escalate")


def test_the_diagram_is_drawn_for_the_terminal_and_as_svg():
    log = write("log.csv", rows_of(("skip", 0.9, 30, 10), ("skip", 0.6, 6, 4)))
    shown = jittest("calibrate", "report", log, "--svg", "diagram.svg").stdout
    assert re.search(r"0\.9-1\.0 +-+o-+ *\|", shown)
    points = ElementTree.parse("diagram.svg").findall("{*}circle")
    assert [(point.get("cx"), point.get("cy")) for point in points] == [
        ("300", "220"),
        ("420", "160"),
    ]


def test_a_dry_run_stores_nothing():
    log = write("log.csv", simulated(20)[:10] + unlabelled(simulated(20)[10:]))
    assert calibrate("report", log, "--svg", "diagram.svg", "--dry-run").status == 0
    assert calibrate("sheet", log, "--out", "sheet.csv", "--dry-run").json["sampled"] == 10
    assert not Path("diagram.svg").exists()
    assert not Path("sheet.csv").exists()


def test_output_never_replaces_an_input():
    log = write("log.csv", simulated(20))
    before = log.read_bytes()
    assert calibrate("report", log, "-o", log.resolve()).status == 2
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (unlabelled(simulated(5)), [], "no decision in log.csv has a label"),
        (simulated(9), ["--skip-decision", "skipp"], "Did you mean 'skip'?"),
        (simulated(9), ["--target", "5"], "not between 0 and 1"),
    ],
)
def test_being_unable_to_check_is_not_a_pass(rows, options, message):
    done = calibrate("report", write("log.csv", rows), *options)
    assert done.status == 2
    assert message in done.stderr


def test_a_log_can_come_through_a_pipe():
    lines = "".join(f"{json.dumps(row)}\n" for row in simulated(70))
    assert calibrate("report", "/dev/stdin", stdin=lines).json["rows"] == 70


def test_the_assessor_is_held_to_the_same_test():
    def finding(name):
        return Finding(name, Level.FLAG, "was 1, now 2", data={"confidence": 0.8})

    raised = [*map(finding, "abc"), Finding("v", Level.FLAG, "never assessed")]
    result = Result("run", "", raised, data={"dismissed": [finding(n).to_json() for n in "de"]})
    outcomes = [Outcome.FIXED_CODE, Outcome.FALSE_POSITIVE, Outcome.IGNORED, Outcome.KEPT_TEST]
    ledger = Ledger.of_repository(Path.cwd())
    ledger.append([*finding_records(result), *map(outcome_record, "abcd", outcomes, strict=False)])
    found = calibrate("report", ledger.path).json
    assert (found["rows"], found["labelled"], found["skip_decision"]) == (5, 3, "dismiss")
    assert found["thresholds"][0]["misses"] == 1
