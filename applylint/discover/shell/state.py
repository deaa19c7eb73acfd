"""What a shell holds at one point of a script."""

from collections.abc import Mapping
from typing import NamedTuple

from applylint.discover.shell.forms import Statement
from applylint.discover.shell.script import Script
from applylint.discover.shell.unknowns import unknown
from applylint.discover.shell.values import assumed

# Stand-ins for two absolute paths: the repository's root, and a working folder that nothing states.
ROOT = "/.repository"
START = "/.start"
# The kubeconfig is kept among the variables, so that branches merge it alike. No real variable has a space in its name.
CONTEXT, NAMESPACE, CREDENTIALS = "kubectl context", "kubectl namespace", "kubectl credentials"
KUBECONFIG = (CONTEXT, NAMESPACE, CREDENTIALS)


class Arm(NamedTuple):
    """One of the ways through a conditional statement."""

    statement: int
    number: int
    # After an early `return`, the rest of the function is the other arm. This names the keyword, where there is one.
    left_by: str = ""


class Function(NamedTuple):
    script: Script
    body: Statement


class State:
    """What one arm of a branch may change. A variable that is absent comes from the caller, and is unknown."""

    def __init__(self) -> None:
        self.variables: dict[str, str] = {"PWD": START}
        # Copies share all that follows, so it is replaced and never changed.
        self.arrays: Mapping[str, tuple[str, ...]] = {}
        self.exported = frozenset(("PWD", *KUBECONFIG))
        self.functions: Mapping[str, Function] = {}
        # None where the caller is unknown; `shifted` then counts the arguments that are gone.
        self.arguments: tuple[str, ...] | None = None
        self.shifted = 0
        # The stack of `pushd`.
        self.folders: tuple[str, ...] = ()
        # The arms that lead here.
        self.arms: tuple[Arm, ...] = ()
        # `exit`, `return`, `break` or `continue`, while it unwinds.
        self.ended = ""
        # The variables that an arm set before it left early, each after the keyword that it left with.
        self.set_on_leaving: frozenset[tuple[str, str]] = frozenset()
        # Whether the last command's success depends on `kubectl get`.
        self.last_probed = False

    def copy(self) -> "State":
        other = State.__new__(State)
        other.variables, other.arrays, other.exported = self.variables.copy(), self.arrays, self.exported
        other.functions, other.arguments, other.shifted = self.functions, self.arguments, self.shifted
        other.folders, other.arms, other.ended = self.folders, self.arms, self.ended
        other.set_on_leaving, other.last_probed = self.set_on_leaving, self.last_probed
        return other

    def export(self, variables: dict[str, str]) -> None:
        self.variables.update(variables)
        self.exported = self.exported.union(variables)

    def set_array(self, name: str, entries: tuple[str, ...]) -> None:
        self.arrays = {**self.arrays, name: entries}

    def restore(self, saved: Mapping[str, str | None]) -> None:
        """Give variables their earlier values back. None stands for one that was not set."""
        for name, value in saved.items():
            if value is None:
                self.variables.pop(name, None)
            else:
                self.variables[name] = value

    def arrive(self, ending: str) -> None:
        """Reach the end of the function or loop that this keyword leaves."""
        self.arms = tuple([arm for arm in self.arms if arm.left_by != ending])
        if self.ended == ending:
            self.ended = ""
        # After `READY=true; break`, nobody knows which way led here.
        for keyword, name in self.set_on_leaving:
            if keyword == ending and name in self.variables:
                self.variables[name] = assumed(self.variables[name], unknown(name))
                self.set_on_leaving -= {(keyword, name)}

    @property
    def branches(self) -> tuple[tuple[int, int], ...]:
        """The arms as a step has them."""
        return tuple((arm.statement, arm.number) for arm in self.arms)
