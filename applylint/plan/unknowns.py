from applylint.manifests import unknowns
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Path
from applylint.unknown import Rewrite, holds_unknown


def has_variable(value: Json) -> bool:
    return holds_unknown(value)


def is_rewritten(manifest: Manifest, path: Path, rewrites: tuple[Rewrite, ...]) -> bool:
    return unknowns.is_rewritten(manifest, path)
