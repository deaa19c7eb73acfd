"""What a failing sync never gets to send. A tool that sends in stages goes no further than the first that fails."""

from collections.abc import Callable

from applylint.model.refusal import Refusal
from applylint.plan.schemas import defined_kind
from applylint.plan.simulation import Simulation
from applylint.plan.writes import Write
from applylint.tools.interface import Stage


def held_back(writes: list[Write], simulate: Callable[[Write], Simulation]) -> dict[Write, str]:
    """The reason for each write that would change something, and that the sync does not reach."""
    stages = _stages(writes)
    refused = [write for write in sorted(stages, key=stages.__getitem__) if simulate(write).sent.refusals]
    if not refused:
        return {}
    tool = refused[0].tool
    unsendable = [write for write in refused if any(map(_is_found_by_client, simulate(write).sent.refusals))]
    if unsendable and not tool.dry_runs_each_stage:
        cause, stopped = unsendable[0], list(stages)
    else:
        cause = refused[0]
        stopped = [write for write in stages if stages[write] > stages[cause]]
        if tool.dry_runs_each_stage:
            # A forced deletion happens during the dry run, so that is not held back.
            peers = (write for write in stages if stages[write] == stages[cause])
            stopped += [write for write in peers if not simulate(write).sent.recreated]
    reason = f"it is never sent, since the sync fails at {cause.name}"
    return {write: reason for write in stopped if simulate(write).changes_something}


def _stages(writes: list[Write]) -> dict[Write, Stage]:
    stages = {write: stage for write in writes if (stage := write.tool.stage(write.manifest)) is not None}
    # A Namespace or a CRD is moved ahead to the first stage that needs it.
    first_needed: dict[object, Stage] = {}
    for write, stage in stages.items():
        for need in (write.identity.namespace, write.identity.group_kind):
            first_needed[need] = min(stage, first_needed.get(need, stage))
    return {write: min(stage, first_needed.get(_provided_by(write), stage)) for write, stage in stages.items()}


def _provided_by(write: Write) -> object:
    if write.identity.kind == "CustomResourceDefinition":
        return defined_kind(write.manifest.abridged)
    return write.identity.name if write.identity.kind == "Namespace" else None


def _is_found_by_client(refusal: Refusal) -> bool:
    """A client's dry run only looks up the object's kind and its name."""
    return refusal.cause == "no-name" or refusal.path in (("apiVersion",), ("kind",))
