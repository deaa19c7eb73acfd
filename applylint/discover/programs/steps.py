"""Records a deploy command as a step. Here the interpreter's unknowns become `Unknown` values and `Text.blanks`."""

import re

from applylint.discover.masking import mask
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.state import CREDENTIALS
from applylint.discover.shell.streams import Stream
from applylint.discover.shell.unknowns import MARKER, blanks_as_unknowns, shown, with_blanks, with_unknowns
from applylint.source import AllAt, Location
from applylint.specs.deploys import Step
from applylint.specs.inputs import Input, Named, Text, substituted
from applylint.specs.policy import Patch, Policy
from applylint.unknown import EVERYTHING, Unknown, is_unknown

_UNKNOWN_LINE = rf"(?m)^[ \t]*+{MARKER.pattern}[ \t]*$"


def add_step(shell: Shell, location: Location, policy: Policy, stream: Stream, patch: Patch | None = None) -> None:
    """Note that the command at this location sends the stream, and report what was lost of it."""
    for reason in stream.lost:
        shell.reading.skip(location, reason, inputs=stream.made_from)
    # An edit of these is an edit of the deploy.
    shell.tree.footprint.read.update(stream.made_from)
    if not stream.inputs and not stream.lost:
        return
    text = mask(" ".join(re.sub(r"\\\r?\n", " ", location.text).split()))
    rewrites = tuple(dict.fromkeys(stream.rewrites))
    step = Step(
        _finished_policy(policy),
        substituted(tuple(map(_finished_input, stream.inputs)), rewrites),
        location,
        text,
        Patch._make(map(with_unknowns, patch)) if patch else None,
        shell.state.branches,
        partial=stream.partial or bool(stream.lost),
        may_be_edited=stream.may_be_edited,
    )
    shell.reading.steps.append(step)
    shell.budget.spend(10 * (len(rewrites) + len(shell.state.arms)) + len(text) + 400)
    if shell.state.variables.get(CREDENTIALS):
        shell.reading.logged_in.add(location)


def _finished_policy(policy: Policy) -> Policy:
    policy = Policy._make([with_unknowns(value) if isinstance(value, str) else value for value in policy])
    # A server's address may hold a password.
    context = mask(policy.context)
    return policy._replace(
        context=Unknown(context) if is_unknown(policy.context) else context,
        prune_kinds=tuple(map(with_unknowns, policy.prune_kinds)),
    )


def _finished_input(sent: Input) -> Input:
    if isinstance(sent, Named):
        return Named._make(map(with_unknowns, sent))
    if isinstance(sent, Text):
        text, blanks = with_blanks(sent.text)
        return Text(text, sent.placer, blanks)
    return sent


def as_documents(stream: Stream) -> Stream:
    """Join text that was printed bit by bit, and drop the lines that are nothing but an unknown."""
    inputs: list[Input] = []
    result = stream
    for part in _joined_texts(stream.inputs):
        if not isinstance(part, Text):
            inputs.append(part)
            continue
        text, unknown_lines = re.subn(_UNKNOWN_LINE, "", _with_filled_blanks(part.text, stream))
        if not re.search(r"(?m)^(?!---)[ \t]*+[^\s#]", text):
            if unknown_lines:
                result = result.losing("it reads text that is not known")
            continue
        continues_a_file = inputs and not isinstance(inputs[-1], Text) and not text.startswith("---")
        if unknown_lines or continues_a_file:
            result = result.doubted()
        inputs.append(Text(text, part.placer))
    return result._replace(inputs=tuple(inputs))


def _with_filled_blanks(text: str, stream: Stream) -> str:
    """The text with an unknown for each literal blank that a later step, such as envsubst, may fill in."""
    if stream.may_be_edited or EVERYTHING in stream.rewrites:
        return blanks_as_unknowns(text)
    patterns = {rewrite.pattern for rewrite in stream.rewrites if rewrite.pattern}
    lines = []
    for line in text.splitlines(keepends=True):
        filled = blanks_as_unknowns(line)
        is_rewritten = filled != line and any(pattern.search(shown(line)) for pattern in patterns)
        lines.append(filled if is_rewritten else line)
    return "".join(lines)


def _joined_texts(inputs: tuple[Input, ...]) -> list[Input]:
    groups: list[list[Input]] = []
    for part in inputs:
        if groups and _is_same_document(groups[-1][-1], part):
            groups[-1].append(part)
        else:
            groups.append([part])
    return [group[0] if len(group) == 1 else _joined(group) for group in groups]


def _is_same_document(before: Input, after: Input) -> bool:
    if not isinstance(before, Text) or not isinstance(after, Text):
        return False
    return not after.text.startswith("---") and not before.text.rstrip().endswith("---")


def _joined(group: list[Input]) -> Text:
    """All of it is placed at the command that printed the first part."""
    texts = [part for part in group if isinstance(part, Text)]
    place = texts[0].placer(0, len(texts[0].text))
    return Text("".join(part.text for part in texts), AllAt(place))
