"""Runs a check, a plan or a listing. The command line and the tests both start here."""

from applylint.run.check import check, fixed_contents
from applylint.run.context import Context, gather
from applylint.run.pushes import is_commit, pushes_of
from applylint.run.request import Request
from applylint.run.result import Result
from applylint.run.workspace import Subject, open_workspace
from applylint.source import Source, decode
from applylint.wording import listing


def run(request: Request) -> Result:
    """Raises UsageError. Only `--fix` writes to the repository, and only the cache outlasts a run."""
    environment, is_hook = request.environment, request.options.hook
    if is_hook and request.piped is None and (pushes := pushes_of(environment, request.pushed_refs)) is not None:
        from applylint.run.pushing import judge_pushes

        return judge_pushes(pushes, request, lambda push: _run(request, push))
    # pre-commit has put away what is not staged, unless it was asked about the disk, as by `--all-files`.
    if "PRE_COMMIT" in environment and not (is_hook and is_commit(environment)):
        return _run(request, "tracked")
    return _run(request, "staged" if is_hook else "disk")


def _run(request: Request, subject: Subject) -> Result:
    paths = tuple(path for path in request.options.paths or (".",) if path != "-")
    workspace = open_workspace(request.folder, paths, request.environment, subject)
    try:
        if request.goal == "fetch":
            from applylint.run.fetching import fetch

            return fetch(request, workspace)
        context = gather(request, workspace)
        if request.goal == "check":
            return _with_review(context, _with_word_on_fixes(context, _with_fixes(context, check(context))))
        if request.wants_review(context.options):
            from applylint.run.reviewing import review

            return review(context)
        if request.goal == "plan":
            from applylint.run.planning import plan

            return plan(context)
        return context.result(context.plan(context.versions.work))
    finally:
        if workspace.git is not None:
            workspace.git.close()


def _with_review(context: Context, result: Result) -> Result:
    # After fixes, the run that checked them has made the review.
    if result.review or not context.request.wants_review(context.options):
        return result
    from applylint.run.reviewing import review

    reviewed = review(context)
    return result._replace(review=reviewed.review, crashes=result.crashes or reviewed.crashes)


def _with_word_on_fixes(context: Context, result: Result) -> Result:
    """A hook judges what git has, and a fix goes to the disk."""
    workspace, options, warnings = context.workspace, context.options, list(result.warnings)
    if options.fix and result.check.fixed and not workspace.is_on_disk:
        warnings.append(f"the fixes are only on disk until you {'commit' if workspace.push else 'stage'} them")
    if options.fix or options.diff:
        held = sorted({finding.location.path for finding in result.check.findings} & workspace.tree.listing.stored)
        if held:
            warnings.append(f"no fix is made in {listing(map(workspace.shown, held))}, where the disk differs from git")
    return result._replace(warnings=warnings)


def _with_fixes(context: Context, result: Result) -> Result:
    options, tree, findings = context.options, context.workspace.tree, list(result.check.findings)
    if not (options.fix or options.diff) or not any(finding.fix for finding in findings):
        return result
    contents, fixed = fixed_contents(context, findings)
    if options.diff:
        edited = [(tree.source(path), Source(path, decode(content))) for path, content in sorted(contents.items())]
        for old, new in edited:
            new.secrets = old.secrets
        return result._replace(check=result.check._replace(edited=edited, fixed=fixed))
    from applylint.files.writing import write_back

    request = context.request
    write_back(tree, contents, lambda path: request.on_written(result.shown(path)))
    result = _run(request._replace(options=request.options._replace(fix=False)), context.workspace.subject)
    # What is still there has no safe fix.
    left = [finding._replace(fix=None) for finding in result.check.findings]
    return result._replace(check=result.check._replace(findings=left, fixed=fixed))
