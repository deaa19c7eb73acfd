"""Which Helm deploys, where a version manager's file makes that evident."""

import re
from collections.abc import Iterable

from applylint.files.tree import Tree
from applylint.source import decode

_FILES = (".tool-versions", "mise.toml", ".mise.toml")
_PINNED = r"""(?m)^["']?(?:[\w-]+:)?(?:helm/)?helm["']?[ \t=]+["']?v?([34])\b"""


def pinned_version(trees: Iterable[Tree]) -> str:
    """The oldest that these trees pin, since Helm 4 goes on as Helm 3 began. Empty where one pins none."""
    versions = []
    for tree in trees:
        found = (re.search(_PINNED, decode(tree.first_bytes(name))) for name in _FILES if name in tree.files)
        versions.append(next((match[1] for match in found if match), ""))
    return min(versions, default="")
