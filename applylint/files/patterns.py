"""Matches paths against patterns as in `.gitignore`."""

import re
from collections.abc import Callable, Iterable


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a file or a folder fits. Raises ValueError for a malformed pattern."""
    from pathspec import GitIgnoreSpec

    # RE2 takes linear time, whatever a stranger's pattern is.
    spec = GitIgnoreSpec.from_lines(map(_from_root, patterns), backend="re2")

    def matches(path: str) -> bool:
        # RE2 takes only valid Unicode. The `/` lets a kustomization's folder fit `overlays/dev/`.
        return spec.match_file(path.encode(errors="replace").decode() + "/")

    return matches


def _from_root(pattern: str) -> str:
    """People write `./k8s` and `.`, which git itself would never match."""
    return "*" if pattern in (".", "./", "/") else re.sub(r"^(!?)\./", r"\1/", pattern)
