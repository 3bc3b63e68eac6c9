"""Compares core/yaml.py with PyYAML. A refusal is allowed; a different value is not.

python -m eval.review.yaml_reader [FOLDER ...]    (each folder's YAML files are compared too)
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from eval.environments import python_with
from jittest.core.errors import CannotCheck
from jittest.core.yaml import parse_yaml
from jittest.review.rules import STARTER
from tests.review.test_yaml import READ

DOCUMENTS = 5000
# Numbers, dates and YAML 1.1's yes and no are text to us, so PyYAML is told to leave them too.
REFERENCE = r"""
import json, re, sys, yaml

class Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {}
    def construct_mapping(self, node, deep=False):
        return {key.value: self.construct_object(value, True) for key, value in node.value}

for tag, words in [("null", "~|null|Null|NULL|"), ("bool", "true|True|TRUE|false|False|FALSE")]:
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"^({words})$"), None)

def load(text):
    try:
        return json.loads(json.dumps([yaml.load(text, Loader)]))
    except Exception:
        return None

task, items = json.load(sys.stdin)
work = load if task == "load" else lambda item: yaml.safe_dump(item[0], **item[1])
json.dump([work(item) for item in items], sys.stdout)
"""
WORDS = ["never", "log", "it's", '"x"', "a: b", "#1", "- y", "é", "`f()`", "\n", "\n\n", "  ", "\\"]
TYPOS = [*" \n\t:-#'\"|>[]{},", "  ", "\n  ", " #", ": ", ""]


def _reference(task: str, items: list) -> list:
    command = [python_with("PyYAML"), "-c", REFERENCE]
    return json.loads(subprocess.check_output(command, input=json.dumps([task, items]), text=True))


def _dumped(rng: random.Random) -> list[str]:
    def rule() -> dict:
        description = " ".join(rng.choices(WORDS, k=rng.randint(1, 14)))
        return {"id": "a-b", "description": description, "path": rng.choice(["a/", ["a/", "b c"]])}

    def style() -> dict:
        return {
            "default_style": rng.choice([None, None, "'", '"']),
            "default_flow_style": rng.choice([False, False, None, True]),
            "width": rng.choice([20, 80]),
            "indent": rng.choice([2, 4]),
            "line_break": rng.choice(["\n", "\r\n"]),
            "allow_unicode": rng.random() < 0.5,
        }

    return _reference("dump", [[{"rules": [rule(), rule()]}, style()] for _ in range(DOCUMENTS)])


def _mistyped(rng: random.Random, text: str) -> str:
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice(TYPOS) + text[at + rng.randint(0, 2) :]


def _outcome(text: str, expected: list | None) -> str:
    try:
        ours = parse_yaml(text, "input")
    except CannotCheck:
        return "only we refuse" if expected else "both refuse"
    if expected is None:
        return "only PyYAML refuses"
    if [ours] != expected:
        print(f"{text[:300]!r}\n  ours {ours!r:.300}\n  PyYAML {expected[0]!r:.300}")
    return "same" if [ours] == expected else "DIFFERENT"


def main() -> int:
    rng = random.Random(0)
    written = [*READ, STARTER]
    files = [path for folder in sys.argv[1:] for path in Path(folder).rglob("*.y*ml")]
    groups = {
        "the tests' samples": written,
        "written by PyYAML": _dumped(rng),
        "samples with a typo": [_mistyped(rng, rng.choice(written)) for _ in range(DOCUMENTS)],
        "files": [path.read_text("utf-8-sig", "replace") for path in files if path.is_file()],
    }
    different = 0
    for name, texts in groups.items():
        tally = Counter(map(_outcome, texts, _reference("load", texts), strict=False))
        print(f"{name}: {dict(tally)}")
        different += tally["DIFFERENT"]
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
