import textwrap

from tests.run_command.projects import run

FEE = "def fee(amount: int) -> int:\n    return amount // 10\n"
TAX = "def tax(amount: int) -> int:\n    return amount // 5\n"


def module(*parts):
    return "\n\n".join(textwrap.dedent(part).strip("\n") + "\n" for part in parts)


def search(repo, python, *arguments, probes=400):
    return run(repo, python, "--max-probes", probes, *arguments).json


def verdicts(findings):
    return {finding["symbol"]: finding["verdict"] for finding in findings}


def source_of(result, symbol):
    return next(f["test_source"] for f in result["findings"] if f["symbol"] == symbol)
