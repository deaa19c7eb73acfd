"""Words that carry more than their text: the default that they rest on, or the output that they captured."""

from collections.abc import Sequence

from applylint.discover.shell.streams import Stream, printed
from applylint.discover.shell.unknowns import UNKNOWN, known
from applylint.source import Location


class Value(str):
    # Where the text rests on a default, the same word without it: `envs/${1}` for `envs/staging`.
    general: str | None = None
    # The output that `$(…)` captured.
    stream: Stream | None = None
    # It came from `kubectl get`.
    probed = False


def assumed(text: str, general: str) -> Value:
    """A word that is `text` unless the caller overrides a default."""
    value = Value(text)
    value.general = general
    return value


def captured(stream: Stream, probed: bool) -> Value:
    value = Value(UNKNOWN if stream.text is None else stream.text.rstrip("\n"))
    value.stream, value.probed = stream, probed
    return value


def respelled(word: str, text: str) -> Value:
    """Another text that carries all that the word does."""
    value = Value(text)
    if isinstance(word, Value):
        value.general, value.stream, value.probed = word.general, word.stream, word.probed
    return value


def general(word: str) -> str:
    """The word with an unknown in place of each default."""
    return word.general if isinstance(word, Value) and word.general is not None else word


def certain(word: str) -> bool:
    """Known, and not merely by a default that the caller may override."""
    return known(general(word))


def stream_of(word: str) -> Stream | None:
    return word.stream if isinstance(word, Value) else None


def concatenate(pieces: Sequence[str]) -> str:
    if Value not in map(type, pieces):
        return "".join(pieces)
    pieces = [piece for piece in pieces if piece or isinstance(piece, Value)]
    if len(pieces) == 1:
        return pieces[0]
    text, wider = "".join(pieces), "".join(map(general, pieces))
    return text if text == wider else assumed(text, wider)


def echoed(word: str, location: Location) -> Stream:
    """A word and a line break. Output that `$(…)` captured goes on as it was."""
    stream = stream_of(word)
    if stream and (stream.text is None or stream.text.endswith("\n")):
        return stream
    return printed(word + "\n", location)._replace(is_assumed=general(word) != word)
