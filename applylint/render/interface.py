"""What a renderer is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from applylint.files.tree import Tree
from applylint.manifests.documents import Broken
from applylint.manifests.manifest import Manifest
from applylint.render.kustomize import Builder
from applylint.source import Location
from applylint.specs.deploys import Skipped
from applylint.specs.inputs import Input, Named

InputType = TypeVar("InputType", contravariant=True)


class Item(NamedTuple):
    manifest: Manifest
    # The file or kustomization that brings it in.
    root: str
    # Why it is never sent, though it is sound itself.
    cut_off: str = ""


class Rendered(NamedTuple):
    """What some inputs send, and what stood in the way."""

    items: Sequence[Item] = ()
    # Objects that only the command line describes. The plan works out what their kinds mean.
    named: Sequence[Named] = ()
    # Documents that cannot be read.
    broken: Sequence[Broken] = ()
    # Why a build would fail, and where.
    failures: Sequence[tuple[str, Location]] = ()
    skipped: Sequence[Skipped] = ()
    # Some objects may be missing, or some fields wrong.
    incomplete: bool = False


def joined(parts: Sequence[Rendered]) -> Rendered:
    if len(parts) == 1:
        return parts[0]
    return Rendered(
        [item for part in parts for item in part.items],
        [named for part in parts for named in part.named],
        [broken for part in parts for broken in part.broken],
        [failure for part in parts for failure in part.failures],
        [skipped for part in parts for skipped in part.skipped],
        any(part.incomplete for part in parts),
    )


class RenderContext(Protocol):
    """One version of the repository, and the way for a renderer to reach the inputs inside its own."""

    tree: Tree
    kustomize: Builder

    def reads(self, inputs: Iterable[Input]) -> list[str]: ...

    def render(self, inputs: Iterable[Input]) -> Rendered: ...


class Renderer(Protocol[InputType]):
    def reads(self, input: InputType, context: RenderContext) -> Iterable[str]:
        """The files that decide the result, missing ones too. This must be cheap, so it parses no manifest."""

    def render(self, input: InputType, context: RenderContext) -> Rendered: ...
