"""What each command does once its flags are read: run, print, and give the exit status."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TextIO

from applylint import __version__
from applylint.engine.judge import Fault, plan_all
from applylint.engine.plugins import BUILT_IN, find_rules
from applylint.errors import UsageError
from applylint.paths import Json
from applylint.report import summary, text
from applylint.report.safety import plain
from applylint.report.style import SEVERITY_COLOURS, Progress, Style
from applylint.rule import Severity
from applylint.run.check import Checker, warn_of_claims
from applylint.run.options import Options
from applylint.run.session import Session
from applylint.wording import count, did_you_mean

PASSED, FAILED, NOT_DONE, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141
_FAIL_ON = {"error": Severity.ERROR, "warning": Severity.WARNING, "never": Severity.ERROR + 1}


def guarded(action: Callable[[], int]) -> int:
    """The one place that tells a user's mistake from a fault of ours. Neither shows a traceback."""
    try:
        status = action()
        sys.stdout.flush()
    except UsageError as error:
        _say("error", str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        _report_faults([Fault(error, "")])
    else:
        return status
    return NOT_DONE


def _say(level: str, message: str) -> None:
    print(f"{Style(sys.stderr)(f'{level}:', SEVERITY_COLOURS[level])} {plain(message)}", file=sys.stderr)


def _print(lines: Iterable[str], stream: TextIO | None = None) -> None:
    (stream or sys.stdout).write("".join(f"{line}\n" for line in lines))


def _print_json(data: Json) -> None:
    print(json.dumps(data, indent=2))


def _report_faults(faults: list[Fault]) -> None:
    if faults and os.environ.get("APPLYLINT_DEBUG"):
        import traceback

        traceback.print_exception(faults[0].error)
    for error, path, rule, may_quote in {each.rule and each.rule.name: each for each in reversed(faults)}.values():
        frame = error.__traceback__
        while frame is not None and frame.tb_next is not None:
            frame = frame.tb_next
        origin = f" at {os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}" if frame else ""
        what = f"{type(error).__name__}{origin}" + (f": {str(error)[:200]}" if may_quote else "")
        module = rule.check.__module__ if rule else BUILT_IN
        owner = (
            f"applylint {__version__}'s issue tracker" if module.startswith(BUILT_IN) else f"the authors of {module}"
        )
        who = f"the rule {rule.name} failed" if rule else "internal fault"
        _say(
            "error",
            f"{who}{' on ' + path if path else ''} ({what}). Please report this line to {owner}; "
            "APPLYLINT_DEBUG=1 shows more",
        )


def _finish(session: Session, faults: list[Fault], *, failed: bool, warn: bool = True) -> int:
    sys.stdout.flush()
    for warning in dict.fromkeys(session.warnings) if warn else ():
        _say("warning", warning)
    _report_faults(faults)
    return NOT_DONE if faults else FAILED if failed else PASSED


def check(flags: Options) -> int:
    with closing(Session(flags)) as session:
        options, style = session.options, Style(sys.stdout)
        form = options.format or ("github" if os.environ.get("GITHUB_ACTIONS") == "true" else "text")
        if options.diff and (options.fix or flags.format in ("json", "sarif")):
            raise UsageError("--diff prints a diff, so it goes with neither --fix nor --format json or sarif")
        with Progress() as progress:
            result = Checker(session, progress.tick).run()
        if options.diff:
            from applylint.report.diff import diff_lines

            _print(diff_lines(session, result.edited or {}, style))
            _print(text.closing_lines(session, result, Style(sys.stderr)), sys.stderr)
        elif form == "json":
            from applylint.report.json import check_json

            _print_json(check_json(session, result))
        elif form == "sarif":
            from applylint.report.sarif import sarif_json

            _print_json(sarif_json(result, session.warnings))
        elif form == "github":
            from applylint.report.github import github_lines

            _print(github_lines(session, result, style))
        else:
            _print(text.check_lines(session, result, style))
        failed = any(each.severity >= _FAIL_ON[options.fail_on or "error"] for each in result.findings)
        return _finish(session, result.faults, failed=failed, warn=form != "github" or options.diff)


def plan(flags: Options) -> int:
    from applylint.report.json import change_json, context_json
    from applylint.report.plan import plan_lines, planned
    from applylint.specs.deploys import Skipped

    with closing(Session(flags)) as session, Progress() as progress:
        verdict = plan_all(session.planner(session.repository), session.selected(session.repository), progress.tick)
        warn_of_claims(session, verdict)
        plans = [
            (deploy, [each for each in planned(deploy) if session.is_asked_for(each)]) for deploy in verdict.deploys
        ]
        changes, rejected = [each for _, listed in plans for each in listed], False
        for done, change in enumerate(changes):
            progress.tick(done, len(changes))
            rejected |= change.action == "rejected"
        loads = [command.load for deploy in verdict.deploys for command in deploy.commands]
        faults = [
            (each.reason, each.location) for load in loads for each in load.broken if session.covers(each.location.path)
        ]
        unread = [
            Skipped(place.path, reason, "unreadable", place.line)
            for reason, place in faults + [each for load in loads for each in load.failures]
        ]
        skipped = list(dict.fromkeys(session.skipped(verdict.deploys) + unread))
        session.warnings += [f"{line}; the plan is partial" for line in summary.skipped_lines(session, unread[:10])]
        progress.clear()
        if flags.format == "json":
            _print_json({"objects": list(map(change_json, changes)), **context_json(session, skipped)})
        else:
            style = Style(sys.stdout)
            _print(plan_lines(plans, style))
            notes = list(summary.assumptions(session, verdict.deploys, skipped, "Planned"))[1:]
            notes += [f"skipped {line}" for line in summary.skipped_lines(session, skipped) if flags.verbose]
            _print(style(plain(line), "dim") for line in notes)
        return _finish(session, verdict.faults, failed=rejected or bool(faults))


def snapshot(flags: Options, output: str | None = None, context: str | None = None) -> int:
    from applylint.engine.fixes import replace_file
    from applylint.snapshot.capture import capture
    from applylint.snapshot.wanted import requests_for

    with closing(Session(flags, snapshots=False)) as session:
        verdict = plan_all(session.planner(session.repository), session.selected(session.repository))
        if not (requests := requests_for(verdict.deploys)):
            raise UsageError("these paths deploy no Kubernetes objects, so there is nothing to save")
        taken = capture(requests, context, os.environ)
        session.warnings += taken.problems
        if output in (None, "-"):
            sys.stdout.write(taken.content)
        elif output is not None:
            replace_file(os.path.realpath(output), taken.content.encode())
            print(
                f"Saved {count(taken.objects, 'live object')} to {plain(output)}, without Secret values.",
                file=sys.stderr,
            )
        return _finish(session, verdict.faults, failed=False)


def deploys(flags: Options) -> int:
    from applylint.report.deploys import deploy_json, deploy_lines
    from applylint.report.json import context_json

    with closing(Session(flags._replace(no_base=True), snapshots=False)) as session:
        with Progress() as progress:
            verdict = plan_all(session.planner(session.repository), session.selected(session.repository), progress.tick)
        found = [each for each in verdict.deploys if each.changes or not each.guessed]
        skipped = session.skipped(verdict.deploys)
        if flags.format == "json":
            listed = [deploy_json(each, session.workspace.shown) for each in found]
            _print_json({"deploys": listed, "skipped": context_json(session, skipped)["skipped"]})
        else:
            _print(deploy_lines(session, found, skipped, Style(sys.stdout)))
        return _finish(session, verdict.faults, failed=False)


def rules(flags: Options) -> int:
    known, style = find_rules(list(flags.rule_folders)).values(), Style(sys.stdout)
    if flags.format == "json":
        _print_json(
            {"rules": [{"name": each.name, "severity": str(each.severity), "summary": each.summary} for each in known]}
        )
        return PASSED
    width = max(len(each.name) for each in known)
    for each in known:
        level = style(f"{each.severity!s:7}", SEVERITY_COLOURS[str(each.severity)])
        print(f"{style(each.name.ljust(width), 'bold')}  {level}  {each.summary}")
    return PASSED


def explain(flags: Options, name: str) -> int:
    known = find_rules(list(flags.rule_folders))
    if name not in known:
        raise UsageError(f"there is no rule `{name}`{did_you_mean(name, known)}")
    print(f"{Style(sys.stdout)(f'# {name}', 'bold')}\n\n{known[name].page}")
    print(f"\nTo suppress a finding, put `# applylint: ignore[{name}] <reason>` on or above its line.")
    return PASSED
