"""What a failing Helm upgrade never gets to send.

Helm checks who owns each object, runs the pre-upgrade hooks, writes the objects, and runs the post-upgrade hooks.
It carries on past a refused update as far as the last object, and stops at once at any other refusal.
"""

from collections.abc import Callable

from applylint.plan.simulation import Simulation
from applylint.plan.writes import Write
from applylint.tools.helm import hook_events, hook_weight


def never_sent(writes: list[Write], simulate: Callable[[Write], Simulation]) -> dict[Write, str]:
    """The reason for each write that the upgrade does not reach."""
    objects = [write for write in writes if write.sends_manifest and not write.policy.outside_release]
    first, last = _hooks(writes, "pre-upgrade"), _hooks(writes, "post-upgrade")
    order = [*first, *objects, *(hook for hook in last if hook not in first)]
    refused = [write for write in order if simulate(write).sent.refusals]
    if not refused:
        return {}
    foreign = [write for write in refused if simulate(write).sent.refusals[0].cause == "not-owned"]
    fatal = [write for write in refused if write.policy.hook or simulate(write).before is None]
    if foreign:
        cause, reached = foreign[0], 0
    elif fatal and fatal[0] in (*first, *objects):
        cause, reached = fatal[0], order.index(fatal[0])
    elif refused[0] in objects:
        cause, reached = refused[0], len(first) + len(objects)
    else:
        cause, reached = refused[0], order.index(refused[0])
    reason = f"it is never sent, since the upgrade fails at {cause.name}"
    return {write: reason for write in order[reached:] if write is not cause}


def _hooks(writes: list[Write], event: str) -> list[Write]:
    hooks = [write for write in writes if event in hook_events(write.manifest)]
    return sorted(hooks, key=lambda hook: (hook_weight(hook.manifest), hook.identity.name))
