"""The cost of `calibrate report`: beside the peer, and beside merely parsing the log.

python -m eval.calibrate.speed [--peer-rows 50000] [--rows 1000000]
"""

import argparse
import json
import random
import subprocess
import sys
import time
import uuid
from pathlib import Path

from eval.environments import jev_harness
from eval.timing import Cost, Meter
from jittest.core.scratch import scratch_folder

# Each reads every row and keeps none.
PARSERS = {
    "jsonl": {"json.loads": "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"},
    "csv": {
        name: f"import csv, sys\nfor row in {name}(open(sys.argv[1], newline='')): pass"
        for name in ("csv.DictReader", "csv.reader")
    },
}


def write_log(path: Path, rows: int, labelled: bool = True) -> Path:
    """UUIDs for ids, and six-digit confidences that seldom repeat."""
    chance = random.Random(0)
    with open(path, "w") as log:
        if path.suffix == ".csv":
            print("id,decision,confidence,label,timestamp", file=log)
        for number in range(rows):
            decision, other = chance.sample(["skip", "review"], 2)
            confidence = round(chance.uniform(0.5, 1), 6)
            row = {
                "id": str(uuid.UUID(int=chance.getrandbits(128))),
                "decision": decision,
                "confidence": confidence,
                "label": decision if chance.random() < confidence else other,
                "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.76e9 + number)),
            }
            row["label"] = row["label"] if labelled else ""
            text = ",".join(map(str, row.values())) if path.suffix == ".csv" else json.dumps(row)
            print(text, file=log)
    return path


def cost(command: list[object], log: Path) -> Cost:
    meter = Meter(log.parent)
    subprocess.run(meter.around([*command, log]), stdout=subprocess.DEVNULL, check=True)
    return meter.read()


def compare(log: Path, others: dict[str, list[object]], repeats: int) -> None:
    """Takes turns, so that a busy machine slows all alike, and keeps the best of each."""
    commands = {"jittest": [sys.executable, "-m", "jittest", "calibrate", "report"], **others}
    rounds = [[cost(command, log) for command in commands.values()] for _ in range(repeats)]
    best = dict(zip(commands, map(min, zip(*rounds, strict=True)), strict=True))
    for name, spent in best.items():
        print(
            f"  {name:16}{spent}   jittest takes {best['jittest'].cpu / spent.cpu:.3f} times this"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-rows", type=int, default=50_000, help="0 leaves the peer out")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves parsing out")
    args = parser.parse_args()
    with scratch_folder() as folder:
        for rows in (100, args.peer_rows) if args.peer_rows else ():
            peer = [jev_harness(), "calibrate", "report"]
            peer += ["--fail-on", "escalate"]
            print(f"{rows:,} rows of jsonl")
            compare(write_log(folder / "log.jsonl", rows), {"peer": peer}, repeats=2)
        for form, parsers in PARSERS.items() if args.rows else ():
            print(f"{args.rows:,} rows of {form}")
            floors = {name: [sys.executable, "-c", code] for name, code in parsers.items()}
            compare(write_log(folder / f"log.{form}", args.rows), floors, repeats=3)


if __name__ == "__main__":
    main()
