"""Downloads one remote chart into the cache, through the user's helm and its credentials."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from applylint import limits
from applylint.errors import UnreadableError
from applylint.files.tree import MemoryTree
from applylint.render.helm import cache
from applylint.render.helm.program import HelmError, HelmProgram
from applylint.render.helm.staging import Stager
from applylint.source import decode
from applylint.specs.charts import Remote

_LOOPBACK_REGISTRY = r"oci://(?:localhost|127\.0\.0\.1|\[::1\])[:/]"


class Puller:
    def __init__(self, program: HelmProgram, folder: str, mirrors: Sequence[tuple[str, str]]) -> None:
        """Each mirror replaces the start of an address. A chart is still kept under the address that names it."""
        self._program, self._folder, self._mirrors = program, folder, mirrors
        self._updated: set[str] = set()

    def pull(self, remote: Remote) -> None:
        """Raises HelmError."""
        try:
            with tempfile.TemporaryDirectory(prefix="applylint-") as scratch:
                version = [f"--version={remote.version}"] if remote.version else []
                self._helm("pull", *version, *self._reference(remote), folder=scratch)
                archive = next((path.read_bytes() for path in Path(scratch).iterdir()), b"")
            Stager(MemoryTree({}), lambda _: archive).chart(remote)
            cache.write(self._folder, cache.key_of(remote), archive)
        except (OSError, UnreadableError) as error:
            raise HelmError(str(error)) from None

    def _reference(self, remote: Remote) -> list[str]:
        if remote.name and not re.fullmatch(r"\w[\w./-]*", remote.name):
            raise HelmError("that is no chart's name")
        # A mirror may take the place of a registry, of one chart in it, or of a repository.
        address = self._mirrored(f"{remote.repository}/{remote.name}".rstrip("/"))
        repository, name = address.removesuffix(f"/{remote.name}"), remote.name
        if address.startswith("oci://"):
            return [*(["--plain-http"] if re.match(_LOOPBACK_REGISTRY, address) else []), "--", address]
        # Only a repository that is added to helm has its credentials, and may use a plugin's scheme.
        if alias := repository[1:] if repository.startswith("@") else self._aliases.get(repository):
            if alias not in self._updated:
                self._helm("repo", "update", "--", alias)
                self._updated.add(alias)
            return ["--", f"{alias}/{name}"]
        if not address.startswith(("https://", "http://")):
            raise HelmError("its address is neither HTTP nor OCI, and is no repository that `helm repo list` shows")
        return [f"--repo={repository}", "--", name] if name else ["--", address]

    def _mirrored(self, address: str) -> str:
        for start, other in self._mirrors:
            if address.startswith(start):
                return other + address.removeprefix(start)
        return address

    @cached_property
    def _aliases(self) -> Mapping[str, str]:
        """The names of the user's repositories, by address."""
        try:
            listed = json.loads(self._helm("repo", "list", "--output=json"))
        except (HelmError, ValueError):
            return {}
        return {entry["url"].rstrip("/"): entry["name"] for entry in listed}

    def _helm(self, *arguments: str, folder: str | None = None) -> str:
        try:
            done = subprocess.run(
                [self._program.path, *arguments],
                cwd=folder or tempfile.gettempdir(),
                env=self._program.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=limits.FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise HelmError(f"it takes over the limit of {limits.FETCH_SECONDS} seconds") from None
        if done.returncode:
            reason = " ".join(decode(done.stderr).rpartition("Error: ")[2].split())
            # An address may hold a password.
            raise HelmError(re.sub(r"//[^/\s]*@", "//", reason)[:400] or f"helm ended with status {done.returncode}")
        return decode(done.stdout)
