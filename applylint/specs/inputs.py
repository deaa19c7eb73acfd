"""What a command sends. Inputs nest, as a kustomization does inside a Flux Kustomization inside its variables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from applylint.manifests.documents import Placer
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Object, Path
from applylint.source import Source
from applylint.specs.charts import Chart
from applylint.unknown import Rewrite


class Files(NamedTuple):
    """`-f PATH`: a file or a folder, from the repository's root."""

    path: str
    recursive: bool = False


class Kustomize(NamedTuple):
    """`-k FOLDER`, or `kustomize build` through a pipe."""

    folder: str
    # `--load-restrictor LoadRestrictionsNone`: files may lie outside the folder.
    unrestricted: bool = False


class Text(NamedTuple):
    """Text that a script prints, such as a heredoc."""

    text: str
    placer: Placer
    # The words that stand in the text for values that the script's reader could not work out, such as `${TAG}`.
    blanks: frozenset[str] = frozenset()


class Piped(NamedTuple):
    """applylint's own standard input."""

    source: Source


class Named(NamedTuple):
    """An object that the command line names or makes, as in `delete job migrate` or `create deployment web`."""

    # As typed: `deploy`, `jobs.batch`.
    kind: str
    # Empty for `--all` or a selector.
    name: str
    # The object that an imperative command makes, as far as it is known.
    body: Object | None = None


# What `helm uninstall` names. The policy says which release.
RELEASE = Named("Release", "", {"apiVersion": "helm.sh/v3", "kind": "Release", "metadata": {}})


class Overlaid(NamedTuple):
    """Inputs under kustomize options that another object holds, such as an Application's `kustomize.images`."""

    inputs: "tuple[Input, ...]"
    folder: str
    holder: Manifest
    # Each option as a kustomization would have it, and its path in the holder.
    options: dict[str, tuple[Json, Path]]


class Substituted(NamedTuple):
    """Inputs that `envsubst`, `sed` or the like changes on their way."""

    inputs: "tuple[Input, ...]"
    rewrites: tuple[Rewrite, ...]


Input: TypeAlias = Files | Kustomize | Chart | Text | Piped | Named | Overlaid | Substituted


def substituted(inputs: tuple[Input, ...], rewrites: tuple[Rewrite, ...]) -> tuple[Input, ...]:
    return (Substituted(inputs, rewrites),) if inputs and rewrites else inputs


def unnested(inputs: Iterable[Input]) -> Iterator[Input]:
    """Each input, followed by those inside it. An input that nests others has them as `inputs`."""
    for outer in inputs:
        yield outer
        yield from unnested(getattr(outer, "inputs", ()))
