"""The state of one kustomization while it is built, and what went wrong on the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from applylint import limits
from applylint.errors import UnreadableError
from applylint.files.tree import Tree, join, lies_under, parent, submodules
from applylint.manifests import documents
from applylint.manifests.documents import Broken, Document
from applylint.manifests.origins import Edit
from applylint.manifests.scalars import Dialect
from applylint.paths import Json, Object, Path, get
from applylint.render.kustomize.resources import Pool, Resource
from applylint.render.kustomize.result import Override
from applylint.render.kustomize.roster import Roster
from applylint.render.kustomize.settings import Setting, is_remote
from applylint.source import Location
from applylint.specs.charts import Chart
from applylint.specs.deploys import Skipped
from applylint.unknown import BLANK, EVERYTHING, Rewrite

_STEPS_FOR_A_FAILURE = 10


class FaultError(Exception):
    """Kustomize fails here. The reason names files, fields and objects, and never a value, which may be secret.

    The reason is empty where the cause is already noted.
    """

    def __init__(self, reason: str, location: Location | None = None) -> None:
        super().__init__(reason)
        self.reason, self.location = reason, location


class MisfitError(FaultError):
    """A failure caused by what the objects hold. It is not reported if a skipped step might have changed them."""


class AbsentError(MisfitError):
    """A failure caused by a missing object. It is not reported if a skipped resource might have brought it."""


class UnsupportedError(Exception):
    """Kustomize may well succeed here, in a way that is not reproduced."""


class BuildLimitError(Exception):
    """The build passes one of applylint's limits, and is abandoned."""


class BuildBudget:
    """Limits the work of one build, which repeated includes or copies of copies can make exponential."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > limits.KUSTOMIZE_STEPS:
            raise BuildLimitError(f"its build takes more than the limit of {limits.KUSTOMIZE_STEPS:,} steps")

    def write(self, value: Json, depth: int = 0) -> None:
        """Pay for a value that is copied into an object, `depth` levels down."""
        level = [value]
        while level:
            if (depth := depth + 1) > limits.NESTING + 1:
                raise BuildLimitError(f"its build nests an object deeper than the limit of {limits.NESTING}")
            self.spend(1 + len(level) // 10 + sum(len(node) for node in level if type(node) is str) // 200)
            holders = (node.values() if type(node) is dict else node for node in level if type(node) in (dict, list))
            level = [child for holder in holders for child in holder]


class Notes:
    """What a build skipped or failed at. The dicts are ordered sets, since a base may be included twice."""

    def __init__(self) -> None:
        self.skipped: dict[Skipped, None] = {}
        self.faults: dict[tuple[str, Location], None] = {}
        self.outside: dict[tuple[str, Location], None] = {}
        self.broken: dict[Broken, None] = {}
        self.unknown: dict[Rewrite, None] = {}
        self.charts: list[Chart] = []
        self.overrides: list[Override] = []
        self.lacks_objects = self.custom_schema = False

    def absorb(self, other: "Notes") -> None:
        self.skipped |= other.skipped
        self.faults |= other.faults
        self.outside |= other.outside
        self.broken |= other.broken
        self.charts += other.charts
        self.overrides += other.overrides
        self.unknown |= other.unknown
        self.lacks_objects |= other.lacks_objects
        self.custom_schema |= other.custom_schema


class BuildState:
    """The objects and notes of one kustomization while it is built.

    A component works on the state of the kustomization that includes it, with `folder` set to its own meanwhile.
    """

    def __init__(self, tree: Tree, folder: str, unrestricted: bool, budget: BuildBudget) -> None:
        self.tree, self.folder, self.unrestricted, self.budget = tree, folder, unrestricted, budget
        self.pool, self.notes = Pool(), Notes()
        # The last roster, and the state of the pool that it shows.
        self._roster, self._roster_of = Roster(()), (self.pool, 0)

    def roster(self) -> Roster:
        """A thousand patches in a row may meet the same objects."""
        if self._roster_of != (moment := (self.pool, self.pool.changes)):
            self.budget.spend(len(self.pool) // 100)
            self._roster, self._roster_of = Roster(resource.id for resource in self.pool), moment
        return self._roster

    def skip(self, reason: str, location: Location, *unknown: Rewrite) -> None:
        self.notes.skipped[Skipped(location.path, reason, "kustomize", location.line)] = None
        self.notes.unknown |= dict.fromkeys(unknown)

    def fault(self, reason: str, location: Location) -> None:
        self.notes.faults[reason, location] = None

    def note_override(self, override: Override, *, has_blanks: bool) -> None:
        """It `has_blanks` where it, or a value that it was tried on, may yet be filled in."""
        may_match = has_blanks or self.notes.lacks_objects or EVERYTHING in self.notes.unknown
        self.notes.overrides.append(override._replace(matched=None) if may_match and not override.matched else override)

    @contextmanager
    def attempt(self, at: Callable[[], Location], *unknown: Rewrite, brings_objects: bool = False) -> Iterator[None]:
        """Run one step. Where it fails, note why and what is therefore unknown, and let the build go on."""
        notes = self.notes
        try:
            self.budget.spend(1)
            yield
            return
        except UnsupportedError as error:
            self.skip(str(error), at())
        except FaultError as error:
            doubted = isinstance(error, AbsentError) and notes.lacks_objects
            doubted |= isinstance(error, MisfitError) and EVERYTHING in notes.unknown
            if error.reason and not doubted:
                self.fault(error.reason, error.location or at())
        self.budget.spend(_STEPS_FOR_A_FAILURE)
        notes.unknown |= dict.fromkeys(unknown)
        notes.lacks_objects |= brings_objects

    def add(self, resource: Resource, at: Callable[[], Location]) -> None:
        self.budget.spend(1)
        if len(self.pool) >= limits.KUSTOMIZE_OBJECTS:
            raise BuildLimitError(f"its build has more than the limit of {limits.KUSTOMIZE_OBJECTS:,} objects")
        if not any(other.id == resource.id for other in self.pool.known_as(resource.id)):
            self.pool.add(resource)
        elif EVERYTHING not in self.notes.unknown:
            self.fault(f"{resource.id} is in the build twice", at())

    def change(self, resource: Resource, data: Object, edit: Edit) -> None:
        self.budget.spend(1)
        self.pool.update(resource, resource.manifest.derive(data, edit))

    def transform(self, resource: Resource, data: Object, at: Callable[[Path], Location] | None = None) -> None:
        """Record a transformer's work. Without `at`, each field still belongs to whoever wrote it before."""
        before = resource.manifest

        def locate(path: Path) -> Location:
            merely_holds = isinstance(get(before.data, *path), list) and isinstance(get(data, *path), list)
            return before.at(*path) if at is None or merely_holds else at(path)

        if data is not before.data:
            self.change(resource, data, Edit("transform", locate))

    def resolve(self, entry: str) -> str:
        """The real path of a file or folder that the kustomization names."""
        if not entry:
            raise FaultError("an entry names no file")
        path = join(self.folder, entry)
        if path is not None and (real := self.tree.resolve(path)) is not None:
            return real
        # A URL may hold a token, so it is not quoted.
        if is_remote(entry):
            raise UnsupportedError("a remote file or repository is never fetched")
        if "\n" in entry:
            raise FaultError("an entry of several lines names no file")
        if BLANK.search(entry):
            raise UnsupportedError(f"`{entry}` has a placeholder in its path")
        if path is None or self._passes_link(path):
            raise UnsupportedError(f"`{entry}` leads outside the repository")
        if any(lies_under(path, folder) for folder in submodules(self.tree)):
            raise UnsupportedError(f"`{entry}` lies in a submodule that is not checked out")
        raise FaultError(f"`{entry}` does not exist")

    def _passes_link(self, path: str) -> bool:
        """Whether a path that leads nowhere does so through a link."""
        while path != "." and path not in self.tree.files:
            path = parent(path)
        return path != "." and self.tree.link(path) is not None and self.tree.resolve(path) is None

    def file(self, setting: Setting, entry: str | None = None) -> str:
        """The real path of the file that a setting, or a part of it, names."""
        entry = setting.text if entry is None else entry
        path = self.resolve(entry)
        if path not in self.tree.files:
            raise FaultError(f"`{entry}` is a folder, where a file is needed")
        if lies_under(path, self.folder):
            return path
        self.notes.outside[entry, setting.at()] = None
        if not self.unrestricted:
            # Only a flag stands in the way, so the file is read all the same.
            flag = "--load-restrictor LoadRestrictionsNone"
            self.fault(f"`{entry}` lies outside the kustomization's folder, which needs `{flag}`", setting.at())
        return path

    def content(self, path: str) -> bytes:
        try:
            return self.tree.read(path)
        except UnreadableError as error:
            raise UnsupportedError(f"{path} cannot be read: {error}") from None

    def read(self, path: str, dialect: Dialect) -> list[Document | Broken]:
        self.content(path)
        return documents.read(self.tree.source(path), dialect)

    def sound(self, found: list[Document | Broken]) -> Iterator[Document]:
        """The documents that parse. If some do not, they are noted, and the step fails after the others."""
        yield from (document for document in found if isinstance(document, Document))
        if broken := [document for document in found if isinstance(document, Broken)]:
            self.notes.broken |= dict.fromkeys(broken)
            raise FaultError("")
