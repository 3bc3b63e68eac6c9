"""How Claude Code sees a shell command: what it looks through, and what it gives up on."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from jittest.core.shell import Command, Script, Syntax, Word, parse

# Each pattern takes one wrapper off the front of a command. Allow rules see through only these.
_TRANSPARENT = (
    r"timeout( -[sk] \S+| -\S+)* \S+|time|nohup|noglob|builtin|command( -p| --)*"
    r"|nice( -n \S+| -\S+)*(?! env )|stdbuf( -[ioe]\S+)+"
)
_ENVIRONMENT = r"env( -[uC] \S+| -\S+)*|\w+=\S*"
_LAUNCHERS = (
    r"(sudo|doas|pkexec)( -[ugCh] \S+| -\S+)*|exec( -a \S+| -\S+)*|time( -\S+)+"
    r"|xargs( -[InPLdsEa] \S+| -\S+)*|watch( -n \S+| -\S+)*|ionice( -[cn] \S+| -\S+)*"
    r"|(taskset|chrt|flock)( -\S+)* \S+( -c)?|script( -\S+)+"
    r"|(setsid|strace|ltrace|unshare|nsenter)( -\S+)*"
)
ANY_WRAPPER = re.compile(f"(?>{_LAUNCHERS}|{_TRANSPARENT}|{_ENVIRONMENT}) ")
TRANSPARENT_WRAPPERS = re.compile(f"((?>{_TRANSPARENT}) )*")
WRAPPERS_OF_FILE_COMMANDS = re.compile(f"((?>{_TRANSPARENT}|{_ENVIRONMENT}) )*")

_OPAQUE = {
    *(Syntax.VARIABLE, Syntax.PARAMETER, Syntax.SUBSTITUTION, Syntax.ESCAPE_CODES),
    *(Syntax.BRACES, Syntax.DOCUMENT, Syntax.BLOCK, Syntax.MALFORMED),
}
_VARIABLE = re.compile(r"\$(\w+|.)")
_ESCAPED_SPACE = re.compile(r"\\\s")  # which Claude Code leaves as it is written
_WELL_KNOWN = {"HOME", "PWD", "USER", "PATH", "SHELL", "TMPDIR"}
_DECLARATIONS = ("export", "declare", "readonly", "typeset")
# The usual way to pass a commit message, which counts as plain text.
_MESSAGE = re.compile(r"\"\$\(cat <<'(\w+)'\n.*?\n\1\n\s*\)\"", re.DOTALL)


@dataclass(slots=True)
class Reading:
    script: Script
    commands: list[Command]  # with variables filled in, if it is not opaque
    is_opaque: bool  # then only deny and ask rules are tried on its parts, and no path is checked


def read_command(source: str) -> Reading:
    script = parse(_MESSAGE.sub("'*'", source) if "<<" in source else source)
    if _ESCAPED_SPACE.search(source):
        for word in (word for command in script.commands for word in command.words):
            word.text = word.raw if _ESCAPED_SPACE.search(word.raw) else word.text
    commands = _with_variables_filled_in(script) if "$" in source else script.commands
    if script.syntax & _OPAQUE or any(map(_is_opaque, commands)):
        return Reading(script, script.commands, is_opaque=True)
    return Reading(script, commands, is_opaque=False)


def _is_opaque(command: Command) -> bool:
    words = command.words + [target for _, target in command.redirects]
    return any(word.syntax & _OPAQUE for word in words if word.syntax) or any(
        word.syntax & _OPAQUE - {Syntax.SUBSTITUTION} for word in command.assignments
    )


def _with_variables_filled_in(script: Script) -> list[Command]:
    """Only a variable that is set once, for certain, to one plain word."""
    times_set = Counter(name for command in script.commands for name, _ in _sets(command))
    is_certain = not script.syntax & {Syntax.ALTERNATIVE, Syntax.CONTROL}
    values: dict[str, str] = {}
    commands = []
    for command in script.commands:
        commands.append(_fill_in(command, {} if command.in_subshell else values))
        for name, value in _sets(commands[-1]):
            if is_certain and times_set[name] == 1 and re.fullmatch(r"[\w./:@+-]+", value):
                values[name] = value
    return commands


def _sets(command: Command) -> list[tuple[str, str]]:
    words = [] if command.words else command.assignments
    if command.words and command.words[0].raw in _DECLARATIONS:
        words = command.words[1:]
    return [] if command.in_subshell else [word.text.partition("=")[::2] for word in words]


def _fill_in(command: Command, values: dict[str, str]) -> Command:
    def fill(word: Word) -> Word:
        if Syntax.VARIABLE not in word.syntax:
            return word
        text = _VARIABLE.sub(lambda found: values.get(found[1], found[0]), word.text)
        is_known = set(_VARIABLE.findall(text)) <= _WELL_KNOWN
        return Word(word.raw, text, word.syntax - {Syntax.VARIABLE}) if is_known else word

    words, assignments = list(map(fill, command.words)), list(map(fill, command.assignments))
    return replace(command, words=words, assignments=assignments)


def spellings(command: Command, any_folder: bool = True) -> list[str]:
    """Each text that a deny or ask rule is tried on."""
    text = " ".join([word.text for word in command.words])
    found = [" ".join([word.raw for word in command.assignments + command.words]), text]
    while True:
        program, space, rest = text.partition(" ")
        if any_folder and "/" in program and "=" not in program:
            text = program.rpartition("/")[2] + space + rest
        elif wrapper := ANY_WRAPPER.match(text):
            text = text[wrapper.end() :]
        else:
            return list(dict.fromkeys(found))
        found.append(text)


def unwrapped(words: list[Word], wrappers: re.Pattern[str]) -> list[Word]:
    found = wrappers.match(" ".join([word.text.replace(" ", "_") for word in words]))
    return words[found[0].count(" ") :] if found else words
