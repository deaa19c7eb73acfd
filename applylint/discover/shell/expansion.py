"""Expands the variables and substitutions of a word."""

from functools import partial

from applylint.discover.shell import parameters
from applylint.discover.shell.forms import Parameter, Piece, PieceKind, Substitution, Word
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.unknowns import UNKNOWN
from applylint.discover.shell.values import captured, concatenate, general


def single(shell: Shell, word: Word) -> str:
    """A word that is neither split nor globbed, such as the value of an assignment."""
    if word.constant is not None:
        return word.constant
    texts = []
    for part in word.parts:
        if isinstance(part, Piece):
            texts.append(part.text)
        else:
            first, *others = _values(shell, part) or [""]
            texts.append(first)
            for value in others:
                texts += " ", value
    return texts[0] if len(texts) == 1 else concatenate(texts)


def with_same_lines(shell: Shell, word: Word) -> str:
    """A heredoc, in which each line must keep its number."""
    texts = []
    for part in word.parts:
        if isinstance(part, Piece):
            texts.append(part.text)
        else:
            texts.append(" ".join(UNKNOWN if "\n" in value else value for value in _values(shell, part)))
    return "".join(texts)


def pieces(shell: Shell, word: Word) -> list[Piece]:
    found: list[Piece] = []
    for part in word.parts:
        if isinstance(part, Piece):
            found.append(part)
        elif values := _values(shell, part):
            found.append(Piece(values[0], part.kind))
            for value in values[1:]:
                found += Piece("", PieceKind.GAP), Piece(value, part.kind)
    return found


def _values(shell: Shell, part: Parameter | Substitution) -> list[str]:
    if isinstance(part, Substitution):
        values = [_substituted(shell, part)]
    else:
        shell.forget(part.sets)
        operand = single(shell, part.operand) if part.operand else ""
        values = parameters.expand(shell, part.name, part.subscript, part.operator, operand) if part.name else [UNKNOWN]
    for value in values:
        shell.budget.spend(50 + len(value) + len(general(value)))
    return values


def _substituted(shell: Shell, part: Substitution) -> str:
    probes = shell.reading.probes
    with shell.subshell():
        stream, _ = shell.output(partial(shell.block, part.body))
    if not part.gives_path:
        return captured(stream, probed=shell.reading.probes > probes)
    path = f"/dev/fd/{shell.reading.new_number()}"
    shell.disk.store(path, stream)
    return path
