"""Says what was checked and what was assumed, so that a clean run is never taken for more than it is."""

from collections import Counter
from collections.abc import Iterator

from applylint.plan.change import SENDING_VERBS
from applylint.plan.deploy import Deploy
from applylint.rule import Severity
from applylint.run.check import Result
from applylint.run.session import Session
from applylint.specs.deploys import Skipped
from applylint.tools.registry import describe
from applylint.wording import count, listing

_SKIPPED_NOUNS = {
    "other": ("file that is no manifest", "files that are no manifests"),
    "template": ("template", ""),
    "chart": ("chart template", ""),
    "command": ("command that could not be followed", "commands that could not be followed"),
    "kustomize": ("part of a kustomization", "parts of kustomizations"),
    "unreadable": ("file that cannot be read", "files that cannot be read"),
    "limit": ("file past a limit", "files past a limit"),
}


def tally(result: Result, *, notes_shown: bool) -> str:
    counts = Counter(each.severity for each in result.findings)
    shown = [each for each in reversed(Severity) if counts[each] and (notes_shown or each > Severity.NOTE)]
    new = " new" if result.new_from else ""
    parts = [
        f"Found {listing(count(counts[each], f'{new} {each}'.strip()) for each in shown)}."
        if shown
        else f"No{new} errors or warnings."
    ]
    if result.fixed:
        parts.append(f"{'Fixed' if result.edited is None else 'Would fix'} {result.fixed}.")
    elif fixable := sum(each.fix is not None for each in result.findings):
        parts.append(f"{fixable} can be fixed with --fix.")
    hidden = [
        f"{count(counts[Severity.NOTE], 'note')} (--verbose)" if counts[Severity.NOTE] and not notes_shown else "",
        f"{result.old} that {result.new_from} has too" if result.old else "",
        f"{result.suppressed} suppressed" if result.suppressed else "",
    ]
    return " ".join(parts + ([f"Not shown: {listing(filter(None, hidden))}."] if any(hidden) else []))


def how_sent(deploy: Deploy) -> str:
    commands = [each for each in deploy.commands if each.policy.verb in SENDING_VERBS] or deploy.commands
    how = listing(describe(each.policy) for each in commands)
    return f"assuming {how}" if any(each.step.mode_guessed for each in commands) else how


def assumptions(
    session: Session, deploys: list[Deploy], skipped: list[Skipped], verb: str, narrowed: bool = False
) -> Iterator[str]:
    deploys = [deploy for deploy in deploys if deploy.changes]
    objects = sum(len({each.identity: 0 for each in deploy.changes if not each.named}) for deploy in deploys)
    near = " near the change" if narrowed else ""
    if not deploys:
        yield "Nothing that is deployed has changed." if narrowed else "No Kubernetes objects were found."
    elif len(deploys) <= 2:
        names = (f"{'standard input' if each.name == '-' else each.name} ({how_sent(each)})" for each in deploys)
        yield f"{verb} {count(objects, 'object')}{near} in {listing(names)}."
    else:
        guessed = sum(any(step.mode_guessed for step in deploy.record.steps) for deploy in deploys)
        unsure = (
            f"; for {'all' if guessed == len(deploys) else guessed} of them the command is a guess" if guessed else ""
        )
        yield f"{verb} {count(objects, 'object')}{near} in {len(deploys)} deploys{unsure} (see `applylint deploys`)."

    base = session.base
    known = (
        f"Base: {base.label} ({base.commit[:7]})."
        if base.commit
        else f"Base: {base.label}."
        if base.files
        else f"No base ({base.label})."
    )
    writes = {each.identity: each for deploy in deploys for each in deploy.changes} if session.snapshots else {}
    covered = (
        f"which has {sum(each.prior == 'snapshot' and not each.past.absent for each in writes.values())} of "
        f"{count(len(writes), 'object')}"
    )
    if writes and not any(each.prior == "snapshot" for each in writes.values()):
        covered += ", so changes made in the cluster are unknown"
    paths = [path for snapshot in session.snapshots for path in snapshot.paths]
    yield known + (
        f" Snapshot: {listing(paths)}, {covered}."
        if paths
        else " No snapshot, so changes made in the cluster are unknown."
    )

    if skipped:
        counts: Counter[str] = Counter(each.category for each in skipped)
        nouns = (count(counts[name], *words) for name, words in _SKIPPED_NOUNS.items() if counts[name])
        yield f"Skipped {listing(nouns, 6)}" + ("." if session.options.verbose else " (--verbose).")
    for chart in (each for each in skipped if each.category == "chart"):
        yield f"To check a chart: {chart.reason.partition(': ')[2]}"
        break


def skipped_lines(session: Session, skipped: list[Skipped]) -> Iterator[str]:
    for each in skipped:
        yield f"{session.workspace.shown(each.path)}{f':{each.line}' if each.line else ''}: {each.reason}"
