"""Gathers what one run knows: the configuration, the files, the base and the snapshots."""

import os
import re
import sys
from functools import cached_property

from applylint import limits
from applylint.discover.repository import Guidance, Repository, discover
from applylint.discover.stated import Statement
from applylint.errors import UnreadableError, UsageError
from applylint.files.git import CommitTree
from applylint.files.tree import TOO_LARGE, FolderTree, MemoryTree, Tree, lies_under, list_folder
from applylint.plan.change import Change
from applylint.plan.deploy import Deploy
from applylint.plan.planner import Knowledge, Planner
from applylint.run.base import Base, default_base
from applylint.run.config import FILE_NAME, Config
from applylint.run.options import Options
from applylint.run.workspace import Workspace
from applylint.snapshot.read import Snapshot
from applylint.source import Source, decode
from applylint.specs.deploys import Skipped
from applylint.tools.registry import MODES
from applylint.wording import count, did_you_mean

STDIN = "<stdin>"
_OLD_SNAPSHOT_DAYS = 7


def _snapshot_source(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            return Source(path, decode(file.read()))
    except OSError as error:
        raise UsageError(f"cannot read the snapshot {path}: {error.strerror}") from None


def _read_file(path: str, what: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limits.FILE_BYTES)
    except OSError as error:
        raise UsageError(f"cannot read {what} {path}: {error.strerror}") from None


class Session:
    def __init__(self, options: Options, *, snapshots: bool = True) -> None:
        paths = tuple(path for path in options.paths or (".",) if path != "-")
        self.workspace = Workspace(paths, tracked_only=options.hook or "PRE_COMMIT" in os.environ)
        self.warnings = self.workspace.warnings
        self.config = self._read_config(options.config)
        self.flags, self.options = options, self.config.defaults_for(options)
        self.piped = self._read_stdin() if "-" in options.paths else None
        if self.piped and paths and not self.options.mode:
            raise UsageError("standard input and other paths are checked together only with --mode")
        if options.base is not None and options.no_base:
            raise UsageError("--base and --no-base exclude each other")
        self._snapshots: dict[tuple[str, ...], Snapshot] = {}
        self._repositories: dict[str, Repository] = {}
        self._uses_snapshots = snapshots
        self.version = self._read_version()
        self.snapshot(self.options.snapshots)
        self.repository = self.read(self.workspace.tree)

    def reread(self) -> None:
        """Look again at files that have been fixed."""
        self.workspace.tree = FolderTree(self.workspace.root, self.workspace.tree.files)
        self.repository = self.read(self.workspace.tree)

    def _read_config(self, named: str | None) -> Config:
        root = self.workspace.root
        if named is not None:
            source = Source(self.workspace.from_root(named), decode(_read_file(named, "the configuration")))
            return Config(source, root, os.path.dirname(os.path.realpath(named)))
        if not os.path.lexists(os.path.join(root, FILE_NAME)):
            if os.path.lexists(os.path.join(root, ".applylint.yml")):
                self.warnings.append(f".applylint.yml is not read; name it {FILE_NAME}")
            return Config(None, root, root)
        try:
            return Config(FolderTree(root, [FILE_NAME, *self.workspace.tree.files]).source(FILE_NAME), root, root)
        except UnreadableError as error:
            raise UsageError(f"cannot read {FILE_NAME}: {error}") from None

    def _read_stdin(self) -> Source:
        content = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES:
            raise UsageError(f"cannot read standard input: {TOO_LARGE}")
        if not content.strip():
            # Passing would hide that the command before the pipe has failed.
            raise UsageError("standard input is empty")
        return Source(STDIN, decode(content))

    def _read_version(self) -> str:
        if (given := self.options.kubernetes_version) is None:
            return ""
        if (found := re.match(r"v?(1\.\d{1,3})(?:$|[.+-])", given)) is None:
            raise UsageError(f"--kubernetes-version takes a version such as 1.30, not {given}")
        return found[1]

    def snapshot(self, paths: tuple[str, ...]) -> Snapshot | None:
        if self._uses_snapshots and paths and paths not in self._snapshots:
            snapshot = self._snapshots[paths] = Snapshot([_snapshot_source(path) for path in paths])
            if (days := snapshot.age_in_days) >= _OLD_SNAPSHOT_DAYS:
                self.warnings.append(
                    f"the snapshot {paths[0]} is {count(days, 'day')} old; take a new one with `applylint snapshot`"
                )
        return self._snapshots.get(paths)

    @property
    def snapshots(self) -> list[Snapshot]:
        """Those that have been used so far."""
        return list(self._snapshots.values())

    def _snapshot_for(self, deploy: Deploy) -> Snapshot | None:
        return self.snapshot(self.flags.snapshots or deploy.record.snapshots or self.options.snapshots)

    def read(self, tree: Tree) -> Repository:
        """The deploys of the work tree, or of another version of it."""
        options, workspace = self.options, self.workspace
        declared = tuple(self.config.declared(tree if tree is workspace.tree and workspace.scope else None))
        saved = [*options.snapshots, *(path for each in declared for path in each.snapshots)]
        saved += [options.base] if options.base and os.path.exists(options.base) and self.base.files else []
        own = set(map(workspace.from_root, saved))
        guidance = Guidance(
            only=Statement(" ".join(workspace.scope), tuple(workspace.scope), MODES[options.mode])
            if options.mode
            else None,
            piped=self.piped if not isinstance(tree, CommitTree) else None,
            declared=declared,
            named=frozenset(workspace.scope) & tree.files,
            namespace=options.namespace or "",
            field_manager=options.field_manager or "",
            is_excluded=lambda path: any(lies_under(path, each) for each in own) or self.config.is_excluded(path),
            remotes=lambda: self._remotes,
        )
        return discover(tree, guidance, self.repository if isinstance(tree, CommitTree) else None)

    @cached_property
    def _remotes(self) -> list[str]:
        git = self.workspace.git
        listed = git.ask("config", "--get-regexp", r"^remote\..*\.url$") if git else None
        urls = [line.partition(" ")[2] for line in (listed or "").splitlines()]
        # A clone of a folder says nothing of the name under which a cluster knows the repository.
        return [url for url in urls if ":" in url and not url.startswith("file:")]

    def at_commit(self, commit: str) -> Repository:
        if commit not in self._repositories:
            assert self.workspace.git is not None
            self._repositories[commit] = self.read(CommitTree(self.workspace.git, commit, self.workspace.tree))
        return self._repositories[commit]

    def commit(self, ref: str, flag: str) -> str:
        git = self.workspace.git
        if git is None or (commit := git.commit(ref)) is None:
            why = "this is no usable git repository" if git is None else "a shallow clone needs its history fetched"
            raise UsageError(f"{flag} {ref}: there is no such commit; {why}")
        return commit

    @cached_property
    def base(self) -> Base:
        named, git = self.options.base, self.workspace.git
        if self.options.no_base:
            return Base(None, "--no-base")
        if named is not None:
            is_commit = git is not None and git.commit(named) is not None
            # Only the command line may name files, which could be anywhere.
            if not is_commit and self.flags.base is not None and os.path.exists(named):
                return Base(None, named, files=named)
            return Base(self.commit(named, "--base"), named)
        if self.piped is not None:
            return Base(None, "give the previous render with --base FILE")
        if git is None:
            return Base(None, "not in a git repository")
        base = default_base(git)
        self.warnings += [base.warning] if base.warning else []
        return base

    @cached_property
    def _base_repository(self) -> Repository | None:
        if self.base.commit is not None:
            return self.at_commit(self.base.commit)
        if not (named := self.base.files):
            return None
        guidance = Guidance(namespace=self.options.namespace or "", field_manager=self.options.field_manager or "")
        if os.path.isdir(named):
            tree = FolderTree(named, list_folder(named))
            tree.outdated, tree.prefix = True, f"{self.workspace.from_root(named)}/"
            return discover(tree, guidance)
        source = Source(self.workspace.from_root(named), decode(_read_file(named, "the base")))
        source.outdated = True
        repository = discover(MemoryTree({}), guidance._replace(piped=source))
        for broken in Planner(repository, Knowledge()).plan("-").commands[0].load.broken:
            raise UsageError(f"the base {named} is broken at line {broken.location.line}: {broken.reason}")
        return repository

    def planner(self, repository: Repository, only: frozenset[str] | None = None) -> Planner:
        old = self._base_repository
        base = None if old is None else Planner(old, Knowledge(kubernetes_version=self.version), only)
        return Planner(repository, Knowledge(base, bool(self.base.files), self._snapshot_for, self.version), only)

    def selected(self, repository: Repository) -> list[str]:
        """The names of the deploys that the paths and `--deploy` ask for."""
        if (old := self._base_repository) is not None and self.base.commit:
            repository.deploys.update(repository.with_gone_deploys(old).deploys)
        if wanted := self.options.deploys:
            for name in wanted:
                if name not in self.repository.deploys:
                    hint = did_you_mean(name, self.repository.deploys) or "; `applylint deploys` lists them"
                    raise UsageError(f"there is no deploy `{name}`{hint}")
            return [name for name in repository.deploys if name in wanted]
        if self.piped or self.options.mode or "." in self.workspace.scope:
            return list(repository.deploys)
        paths = [path for path in repository._readers if self.workspace.in_scope(path)]
        # A script clashes with the others that send its files.
        scripts = (each for each in repository.deploys.values() if any(map(self.workspace.in_scope, each.files)))
        paths += [path for each in scripts for path in repository.inputs(each.name)]
        paths += repository.index.files_with(*self._stray_targets(repository, paths))
        names = {name for path in paths for name in repository._readers.get(path, ())}
        # A deploy whose only file in these paths has been deleted.
        if old is not None and self.base.commit:
            names.update(
                name for path, senders in old._readers.items() if self.workspace.in_scope(path) for name in senders
            )
        return [name for name in repository.deploys if name in names]

    def _stray_targets(self, repository: Repository, paths: list[str]) -> set[str]:
        """The names that these files' autoscalers scale, and that their own deploys lack."""
        scaling = [path for path in paths if "scaleTargetRef" in repository.index.text(path)]
        if not scaling or len(repository.deploys) < 2:
            return set()
        planner = Planner(repository, Knowledge())
        return {
            name for deploy in planner.plans_reading(scaling) for name in planner.autoscalers.missing_targets(deploy)
        }

    def covers(self, path: str) -> bool:
        return bool(self.piped or self.options.mode or self.workspace.in_scope(path))

    def is_asked_for(self, change: Change) -> bool:
        """Whether a write's file, kustomization or command lies under the paths."""
        command = change.step.location
        if self.covers(change.root or ".") or (command and self.covers(command.path)):
            return True
        if not change.root:
            return (
                not command
                or any(each.root and self.is_asked_for(each) for each in change.deploy.writes_of(change))
                or change.policy.prune
            )
        return any(
            self.covers(version.at().path) or (version.edit and self.covers(version.edit.locate(()).path))
            for version in change.manifest.history()
        )

    def skipped(self, deploys: list[Deploy]) -> list[Skipped]:
        """What was passed over in these deploys, or elsewhere under the paths."""
        inputs = {path for deploy in deploys for path in self.repository.inputs(deploy.name)}
        found = [
            each
            for each in self.repository.skipped
            if self.covers(each.path) or (each.category != "other" and each.path in inputs)
        ]
        loaded = (each for deploy in deploys for command in deploy.commands for each in command.load.skipped)
        found += [each for each in loaded if self.covers(each.path) or each.category == "kustomize"]
        return sorted(set(found), key=lambda each: (each.path, each.line or 0, each.reason))

    def close(self) -> None:
        if self.workspace.git is not None:
            self.workspace.git.close()
