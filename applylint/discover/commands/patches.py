"""What `kubectl patch`, `scale` and `set` send."""

import re
from typing import TYPE_CHECKING

from applylint.discover.commands import places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.values import UNKNOWN, known
from applylint.paths import Json, Object
from applylint.specs.inputs import Files
from applylint.specs.policy import Patch
from applylint.unknown import Rewrite

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

IMAGE, LABELS, ANNOTATIONS = (Rewrite(keys=(key,)) for key in ("image", "labels", "annotations"))


def number(word: str) -> int | str:
    return int(word) if re.fullmatch(r"[0-9]{1,18}", word) else str(word)


def pairs(words: list[str]) -> dict[str, str]:
    return {key: value for key, equals, value in (word.partition("=") for word in words) if equals}


def text_of(shell: "Shell", word: str) -> str | None:
    """A file's text, where nothing changes it first."""
    stream = places.read(shell, word)
    match stream.inputs:
        case [Files(path)] if not (stream.rewrites or stream.lost) and shell.run.tree.is_file(path):
            return source.text if (source := shell.run.read(path, any_length=True)) else None
    return stream.text


def of_scale(flags: Flags) -> Patch:
    return Patch("merge", {"spec": {"replicas": number(flags.get("replicas", UNKNOWN))}}, "scale")


def of_patch(shell: "Shell", operands: list[str], flags: Flags) -> Patch:
    from applylint.manifests.documents import Document, parse

    text = text_of(shell, flags.get("patch-file")) if flags.get("patch-file") else flags.get("patch")
    shell.run.budget.spend(len(text or ""))
    if text and text.lstrip()[:1] in ("{", "["):
        # An unknown number stands outside quotes, where it would not parse.
        text = re.sub(r'"(?:\\.|[^"\\])*+"|(?<=[:\s])(\$\{[^${}]*\})', lambda m: f'"{m[1]}"' if m[1] else m[0], text)
    site = shell.sites[-1]
    documents = parse(text or "", lambda *_: site)
    body = documents[0].data if len(documents) == 1 and isinstance(documents[0], Document) else None
    kind = flags.get("type", "strategic")
    if not isinstance(body, list if kind == "json" else dict) or not known(kind):
        body = None
    elif operands and re.match(r"(?i)secrets?\b", operands[0]):
        body = _without_secrets(body)
    return Patch(
        "json" if kind == "json" else "merge" if kind == "merge" else "strategic", body, flags.get("subresource")
    )


def _without_secrets(body: Json) -> Json:
    def hidden(value: Json) -> Json:
        return {key: each and UNKNOWN for key, each in value.items()} if isinstance(value, dict) else value and UNKNOWN

    if isinstance(body, dict):
        return {key: hidden(each) if key in ("data", "stringData") else each for key, each in body.items()}
    return [
        {**each, "value": hidden(each["value"])}
        if isinstance(each, dict) and "value" in each and not str(each.get("path")).startswith("/metadata")
        else each
        for each in body
    ]


def of_set(field: str, settings: list[str], flags: Flags) -> Patch:
    container = str(flags.get("containers", "*"))
    spec: Object | None = None
    if field == "image":
        spec = {"containers": [{"name": name, "image": image} for name, image in pairs(settings).items()]}
    elif field in ("serviceaccount", "sa") and settings:
        spec = {"serviceAccountName": str(settings[-1])}
    elif field == "resources":
        stated = {name: pairs(flags.listed(name)) for name in ("limits", "requests") if flags.get(name)}
        spec = {"containers": [{"name": container, "resources": stated}]}
    elif field == "env" and not flags.get("from") and "-" not in (settings := settings + flags.each("env")):
        variables: list[Object] = [{"name": name, "value": value} for name, value in pairs(settings).items()]
        variables += [{"name": each[:-1], "$patch": "delete"} for each in settings if "=" not in each]
        spec = {"containers": [{"name": container, "env": variables}]} if variables else None
    usable = spec and spec.get("containers", True) and (container == "*" or "*" not in container)
    return Patch("strategic", {"$podSpec": spec} if usable else None)
