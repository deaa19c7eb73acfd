"""What is known of a word, of a command's output and of its success."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from applylint.paths import Json
from applylint.source import Location
from applylint.specs.inputs import Input, Text
from applylint.unknown import EVERYTHING, Rewrite, marked

MARKER = re.compile(r"\$\{([^${}]*)\}")
# Stands for a part of a word that cannot be known, as in `team-${?}`. An unknown variable stays as `${NAME}`.
UNKNOWN = "${?}"


class Status(Enum):
    TRUE = "true"
    FALSE = "false"
    # An ordinary command, which is expected to succeed.
    LIKELY = "likely"
    MAYBE = "maybe"
    # True where `kubectl get` finds its object, where it does not, and depending on it in some way.
    EXISTS = "exists"
    ABSENT = "absent"
    PROBED = "probed"

    def negated(self) -> "Status":
        opposites = {"true": "false", "false": "true", "likely": "maybe", "exists": "absent", "absent": "exists"}
        return Status(opposites.get(self.value, self.value))


class Stream(NamedTuple):
    """What flows through a pipe. `lost` says why some of it could not be followed."""

    inputs: tuple[Input, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    lost: tuple[str, ...] = ()
    partial: bool = False

    @property
    def text(self) -> str | None:
        texts = [each.text for each in self.inputs if isinstance(each, Text)]
        exact = len(texts) == len(self.inputs) and not (self.rewrites or self.lost or self.partial)
        return "".join(texts) if exact else None

    def rewritten(self, rewrites: Iterable[Rewrite], partial: bool = False) -> "Stream":
        return self._replace(rewrites=(*self.rewrites, *rewrites), partial=self.partial or partial)

    def doubted(self) -> "Stream":
        return self.rewritten([EVERYTHING], partial=True)


class Value(str):
    """A word that carries more than its text."""

    # Where the text rests on a default, the same word without it: `envs/${1}` for `envs/staging`.
    general: str | None = None
    # The output that `$(…)` captured.
    stream: Stream | None = None
    # It came from `kubectl get`.
    probed = False


def assumed(text: str, general: str) -> Value:
    value = Value(text)
    value.general = general
    return value


def general(word: str) -> str:
    return word.general if isinstance(word, Value) and word.general is not None else word


def known(word: str) -> bool:
    return "${" not in word


def with_unknowns(value: Json) -> Json:
    """A word or data for the rest of applylint, where an unknown string is marked and not told by its text."""
    return marked(value, lambda word, _: not known(word))


def certain(word: str) -> bool:
    """Known, and not merely by a default that the caller may override."""
    return known(general(word))


def concatenate(pieces: Sequence[str]) -> str:
    if len(pieces := [piece for piece in pieces if piece or isinstance(piece, Value)]) == 1:
        return pieces[0]
    text, wider = "".join(pieces), "".join(map(general, pieces))
    return text if text == wider else assumed(text, wider)


def printed(text: str, location: Location) -> Stream:
    return Stream((Text(text, lambda *_: location),))


def lost(reason: str) -> Stream:
    return Stream(lost=(reason,))


def captured(stream: Stream, probed: bool) -> Value:
    value = Value(UNKNOWN if (text := stream.text) is None else text.rstrip("\n"))
    value.stream, value.probed = stream, probed
    return value


def chain(streams: Sequence[Stream]) -> Stream:
    """One output after another."""
    if len(streams) == 1:
        return streams[0]
    return Stream(
        tuple(each for stream in streams for each in stream.inputs),
        tuple(dict.fromkeys(each for stream in streams for each in stream.rewrites)),
        tuple(dict.fromkeys(each for stream in streams for each in stream.lost)),
        any(stream.partial for stream in streams),
    )
