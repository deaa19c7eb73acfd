"""One result for a push, which may carry any number of refs."""

from collections.abc import Callable
from contextlib import suppress

from applylint.files.git import Git, GitError, NoRepositoryError
from applylint.run.base import Base
from applylint.run.pushes import Push
from applylint.run.request import Request
from applylint.run.result import Result
from applylint.views.finding import Severity
from applylint.wording import listing

# `git push --tags` may carry hundreds.
_MOST_REFS = 10
_GUESSED = "the hook got no refs on standard input, so HEAD was taken for the pushed commit"


def judge_pushes(pushes: list[Push], request: Request, judge: Callable[[Push], Result]) -> Result:
    """That of the ref with the gravest finding. Warnings tell of the others."""
    pushes = [push for push in pushes[:_MOST_REFS] if not _is_tag_of_no_commit(push, request)] + pushes[_MOST_REFS:]
    if not pushes:
        return Result(request.options, str, Base(None, "no commit is pushed"), [], [], [], [], [], [])
    results = {push: judge(push) for push in pushes[:_MOST_REFS]}
    worst = max(results, key=lambda push: _gravity(results[push]))
    warnings = [warning for result in results.values() for warning in result.warnings]
    warnings += [_GUESSED] if worst.is_guessed else []
    faulty = [push.branch for push in results if _gravity(results[push]) > Severity.NOTE]
    if faulty and len(results) > 1:
        others = [branch for branch in faulty if branch != worst.branch]
        warnings.append(
            f"the findings are those of {worst.branch}" + (f"; {listing(others)} also had some" if others else "")
        )
    if unjudged := pushes[_MOST_REFS:]:
        warnings.append(f"only {_MOST_REFS} refs were checked, and not {listing(push.branch for push in unjudged)}")
    crashes = [crash for result in results.values() for crash in result.crashes]
    return results[worst]._replace(warnings=list(dict.fromkeys(warnings)), crashes=crashes)


def _is_tag_of_no_commit(push: Push, request: Request) -> bool:
    """A tag may name a single file, such as a signing key. What git cannot read is reported when it is judged."""
    with suppress(GitError, NoRepositoryError):
        if push.branch.startswith("refs/tags/") and (git := Git.around(request.folder, request.environment)):
            return git.read("cat-file", "-t", "--end-of-options", f"{push.commit}^{{}}") in ("blob", "tree")
    return False


def _gravity(result: Result) -> Severity:
    return max((finding.severity for finding in result.check.findings), default=Severity.NOTE)
