"""What `kubectl patch`, `scale` and `set` send."""

import re

from applylint.discover.programs.flags import Flags
from applylint.discover.shell import files
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.unknowns import MARKER, UNKNOWN, known
from applylint.manifests.documents import Document, parse
from applylint.paths import Json, Object
from applylint.specs.policy import Patch

# A JSON string, or an unknown that stands outside any.
_STRING_OR_UNKNOWN = re.compile(rf'"(?:\\.|[^"\\])*+"|(?<=[:\s])(?P<unknown>{MARKER.pattern})')


def number(word: str) -> int | str:
    return int(word) if re.fullmatch(r"[0-9]{1,18}", word) else word


def pairs(words: list[str]) -> dict[str, str]:
    """The words of the form `KEY=VALUE`."""
    return dict(word.split("=", 1) for word in words if "=" in word)


def of_scale(flags: Flags) -> Patch:
    return Patch("merge", {"spec": {"replicas": number(flags.get("replicas", UNKNOWN))}}, "scale")


def of_patch(shell: Shell, operands: list[str], flags: Flags) -> Patch:
    text = files.text_of(shell, flags.get("patch-file")) if flags.get("patch-file") else flags.get("patch")
    body, patch_type = _parsed(shell, text or ""), flags.get("type", "strategic")
    if not isinstance(body, list if patch_type == "json" else dict) or not known(patch_type):
        body = None
    elif operands and re.match(r"(?i)secrets?\b", operands[0]):
        body = _without_secrets(body)
    subresource = flags.get("subresource")
    if patch_type == "json":
        return Patch("json", body, subresource)
    return Patch("merge" if patch_type == "merge" else "strategic", body, subresource)


def _parsed(shell: Shell, text: str) -> Json:
    shell.budget.spend(len(text))
    if text.lstrip().startswith(("{", "[")):
        # An unknown number stands outside quotes, where it would not parse.
        text = _STRING_OR_UNKNOWN.sub(lambda found: f'"{found[0]}"' if found["unknown"] else found[0], text)
    site = shell.site
    documents = parse(text, lambda *_: site)
    return documents[0].data if len(documents) == 1 and isinstance(documents[0], Document) else None


def _without_secrets(body: Json) -> Json:
    if isinstance(body, dict):
        return {key: _hidden(value) if key in ("data", "stringData") else value for key, value in body.items()}
    return [_operation_without_secrets(operation) for operation in body]


def _operation_without_secrets(operation: Json) -> Json:
    if not isinstance(operation, dict) or "value" not in operation:
        return operation
    if str(operation.get("path")).startswith("/metadata"):
        return operation
    return {**operation, "value": _hidden(operation["value"])}


def _hidden(value: Json) -> Json:
    """Keys and empty values stay, since a null deletes its key."""
    if isinstance(value, dict):
        return {key: UNKNOWN if inner else inner for key, inner in value.items()}
    return UNKNOWN if value else value


def of_set(operands: list[str], flags: Flags) -> tuple[list[str], Patch]:
    """The operands that name the objects, and the patch that the others make."""
    field, *words = operands or [""]
    targets = [word for word in words if "=" not in word and not word.endswith("-")]
    if field in ("serviceaccount", "sa"):
        targets = targets[:-1]
    container = flags.get("containers", "*")
    is_partial_wildcard = container != "*" and "*" in container
    spec = _pod_spec(field, [word for word in words if word not in targets], container, flags)
    return targets, Patch("strategic", {"$podSpec": spec} if spec and not is_partial_wildcard else None)


def _pod_spec(field: str, settings: list[str], container: str, flags: Flags) -> Object | None:
    if field == "image" and (images := pairs(settings)):
        return {"containers": [{"name": name, "image": image} for name, image in images.items()]}
    if field in ("serviceaccount", "sa") and settings:
        return {"serviceAccountName": settings[-1]}
    if field == "resources":
        stated = {name: pairs(flags.listed(name)) for name in ("limits", "requests") if flags.get(name)}
        return {"containers": [{"name": container, "resources": stated}]}
    settings = settings + flags.all("env")
    if field == "env" and settings and not flags.get("from") and "-" not in settings:
        variables: list[Object] = [{"name": name, "value": value} for name, value in pairs(settings).items()]
        variables += [{"name": setting[:-1], "$patch": "delete"} for setting in settings if "=" not in setting]
        return {"containers": [{"name": container, "env": variables}]}
    return None
