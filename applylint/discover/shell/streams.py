"""What flows through a pipe, or lies in a file that a script writes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from applylint.source import AllAt, Location
from applylint.specs.inputs import Input, Text
from applylint.unknown import EVERYTHING, Rewrite


class Stream(NamedTuple):
    inputs: tuple[Input, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    # Why some of it could not be followed.
    lost: tuple[str, ...] = ()
    # It may hold other objects than its inputs do.
    partial: bool = False
    # It was read from a file after something ran that may have edited that file.
    may_be_edited: bool = False
    # The files that were named to the program whose output is lost.
    made_from: tuple[str, ...] = ()
    # It is a word that rests on a default, which the caller may override.
    is_assumed: bool = False

    @property
    def text(self) -> str | None:
        """Its content, where that is nothing but text that the script printed."""
        texts = [part.text for part in self.inputs if isinstance(part, Text)]
        exact = len(texts) == len(self.inputs) and not (self.rewrites or self.lost or self.partial)
        return "".join(texts) if exact else None

    def rewritten(self, rewrites: Iterable[Rewrite], partial: bool = False) -> "Stream":
        return self._replace(rewrites=(*self.rewrites, *rewrites), partial=self.partial or partial)

    def doubted(self) -> "Stream":
        """The stream after a step that may change anything in it."""
        return self.rewritten([EVERYTHING], partial=True)

    def losing(self, reason: str) -> "Stream":
        return self._replace(lost=(*self.lost, reason))


def printed(text: str, location: Location) -> Stream:
    return Stream((Text(text, AllAt(location)),))


def lost(reason: str) -> Stream:
    return Stream(lost=(reason,))


def chain(streams: Sequence[Stream]) -> Stream:
    """One output after another."""
    if len(streams) < 2:
        return streams[0] if streams else Stream()
    return Stream(
        tuple(part for stream in streams for part in stream.inputs),
        tuple(dict.fromkeys(rewrite for stream in streams for rewrite in stream.rewrites)),
        tuple(dict.fromkeys(reason for stream in streams for reason in stream.lost)),
        any(stream.partial for stream in streams),
        any(stream.may_be_edited for stream in streams),
        tuple(dict.fromkeys(path for stream in streams for path in stream.made_from)),
    )
