"""`applylint check` from end to end: judge, suppress, set old findings aside, fix."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from applylint.discover.repository import Repository
from applylint.engine import fixes
from applylint.engine.judge import Fault, Verdict, judge
from applylint.engine.narrowing import NARROW_FROM, Narrowed, narrow
from applylint.engine.plugins import find_rules
from applylint.engine.reported import Reported, merge, without_old
from applylint.engine.suppressions import Suppressions
from applylint.errors import UsageError
from applylint.files.git import CommitTree
from applylint.files.tree import Tree, lies_under
from applylint.plan.deploy import Deploy
from applylint.rule import Rule, Severity
from applylint.run.session import Session
from applylint.specs.deploys import Skipped
from applylint.wording import count, did_you_mean, listing

_TEST_DATA = r"(?:^|/)_*(?:fixtures?|test[-_]?data|test[-_]fixtures|golden)_*/"
Tick = Callable[[int, int], None]


class Result(NamedTuple):
    findings: list[Reported]
    faults: list[Fault]
    deploys: list[Deploy]
    skipped: list[Skipped]
    rules: list[Rule]
    suppressed: int = 0
    # What `--new-from` named, and how many findings it set aside.
    new_from: str = ""
    old: int = 0
    # Only what the change can bear on was read.
    narrowed: bool = False
    fixed: int = 0
    # For `--diff`: the files as the fixes would leave them.
    edited: dict[str, bytes] | None = None


def warn_of_claims(session: Session, verdict: Verdict) -> None:
    if contested := verdict.contested:
        names = listing((each.name for each in contested), 2)
        session.warnings.append(
            f"the snapshot was not used for {count(len(contested), 'object')} that several environments claim "
            f"({names}); choose one with --deploy or a PATH"
        )


class Checker:
    def __init__(self, session: Session, tick: Tick) -> None:
        self._session, self._tick, options = session, tick, session.options
        self._known = find_rules(list(options.rule_folders))
        session.config.check_rule_names(self._known)
        for name in options.select + options.ignore:
            if name not in self._known:
                raise UsageError(f"there is no rule `{name}`{did_you_mean(name, self._known)}")
        # An ignored rule still runs, so that a more general one does not report its findings in its place.
        self._rules = [each for name, each in self._known.items() if name in options.select or not options.select]
        self._rules = [each for each in self._rules if each.name not in options.ignore or each.beats]

    def run(self) -> Result:
        session = self._session
        result = self._check(session.repository)
        if not (session.options.fix or session.options.diff) or not any(each.fix for each in result.findings):
            return result

        def examine(tree: Tree) -> list[Reported]:
            repository = session.read(tree)
            return self._examine(repository, list(repository.deploys), None)[0].findings

        edited, fixed = fixes.settle(session.workspace.tree, result.findings, examine)
        if session.options.diff:
            return result._replace(edited=edited, fixed=fixed)
        fixes.write(session.workspace.tree, edited)
        session.reread()
        result = self._check(session.repository)
        return result._replace(fixed=fixed, findings=[each._replace(fix=None) for each in result.findings])

    def _check(self, repository: Repository) -> Result:
        session, names = self._session, self._session.selected(repository)
        label, commits = self._old_commits()
        olds = [session.at_commit(commit) for commit in commits]
        narrowed = None
        if len(olds) == 1 and len(repository.index.yaml_files) > NARROW_FROM and not self._uses_snapshots():
            assert isinstance(olds[0].tree, CommitTree)
            narrowed = narrow(repository, olds[0], olds[0].tree)
        verdict, suppressed = self._examine(repository, names, narrowed)
        warn_of_claims(session, verdict)
        everything = findings = [each for each in verdict.findings if self._is_asked_for(each)]
        for old in olds if findings else ():
            findings = without_old(findings, self._examine(old, session.selected(old), narrowed)[0].findings)
        shown = merge(findings)
        old_count = sum(each.severity > Severity.NOTE for each in merge(everything)) if olds else 0
        old_count -= sum(each.severity > Severity.NOTE for each in shown) if olds else 0
        skipped = session.skipped(verdict.deploys)
        return Result(
            shown, verdict.faults, verdict.deploys, skipped, self._rules, suppressed, label, old_count, bool(narrowed)
        )

    def _uses_snapshots(self) -> bool:
        """Whether a snapshot may be used depends on every deploy that claims its objects."""
        return bool(
            self._session.options.snapshots or any(each.snapshots for each in self._session.repository.deploys.values())
        )

    def _old_commits(self) -> tuple[str, list[str]]:
        """The commits whose findings are old, and their name."""
        session, git = self._session, self._session.workspace.git
        ref = session.flags.new_from
        if ref is None and session.options.hook:
            # pre-commit sets the first for a range or a push, git the second for a commit, and `--all-files` neither.
            ref = os.environ.get("PRE_COMMIT_FROM_REF") or ("HEAD" if "GIT_INDEX_FILE" in os.environ else None)
        elif ref is None and session.piped is None:
            ref = session.options.new_from
        if ref is None or (ref == "HEAD" and git is not None and git.commit(ref) is None):
            return "", []
        if session.piped is not None:
            raise UsageError("--new-from compares commits, and standard input has none")
        # What a merge brings in is not new either.
        merged = git.merging() if git and ref == "HEAD" else []
        return re.sub(r"(?<=^[0-9a-f]{7})[0-9a-f]{33,}$", "", ref), [session.commit(ref, "--new-from"), *merged]

    def _examine(self, repository: Repository, names: list[str], narrowed: Narrowed | None) -> tuple[Verdict, int]:
        """All the findings of these deploys, and how many more are suppressed."""
        planner = self._session.planner(repository, narrowed.files if narrowed else None)
        names = [name for name in names if narrowed is None or name in narrowed.deploys]
        verdict = judge(planner, names, self._rules, self._tick)
        suppressions = Suppressions(planner, self._known)
        findings = [each for each in verdict.findings if not suppressions.hides(each)]
        suppressed = len(
            {(each.rule.name, each.location) for each in verdict.findings}
            - {(each.rule.name, each.location) for each in findings}
        )
        findings += suppressions.review(verdict.deploys, {each.name for each in self._rules})
        findings = [each for each in map(self._configured, findings) if each]
        return verdict._replace(findings=fixes.withdraw_unsafe(findings, planner)), suppressed

    def _configured(self, finding: Reported) -> Reported | None:
        config = self._session.config
        paths = [finding.location.path, *([finding.change.root] if finding.change and finding.change.root else [])]
        if finding.rule.name in self._session.options.ignore or config.is_excluded(paths[0]):
            return None
        if self._is_test_data(finding):
            finding = finding._replace(severity=Severity.NOTE)
        word = config.severity_of(finding.rule.name, paths + [place.path for _, place in finding.related])
        return None if word == "off" else finding._replace(severity=Severity[word.upper()]) if word else finding

    def _is_test_data(self, finding: Reported) -> bool:
        """Fixtures that no command deploys are often broken on purpose, unless the user points at them."""
        found = re.search(_TEST_DATA, finding.location.path)
        if not found or any(
            lies_under(each, finding.location.path[: found.end() - 1]) for each in self._session.workspace.scope
        ):
            return False
        deploys = self._session.repository.deploys
        return (
            all(name not in deploys or deploys[name].steps[0].mode_guessed for name in finding.deploys)
            and not self._session.piped
        )

    def _is_asked_for(self, finding: Reported) -> bool:
        paths = [place.path for place in finding.places] + ([finding.change.root] if finding.change else [])
        return any(map(self._session.covers, filter(None, paths)))
