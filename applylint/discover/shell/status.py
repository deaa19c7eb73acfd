"""What is known of a command's success."""

from enum import Enum, auto

from applylint.caching import cached_property


class Status(Enum):
    TRUE = auto()
    FALSE = auto()
    # An ordinary command, which is expected to succeed.
    LIKELY = auto()
    MAYBE = auto()
    # It succeeds where `kubectl get` finds its object.
    EXISTS = auto()
    # It succeeds where `kubectl get` does not.
    ABSENT = auto()
    # It depends on `kubectl get` in some other way.
    PROBED = auto()

    @cached_property
    def is_decided(self) -> bool:
        return self in (Status.TRUE, Status.FALSE)

    @cached_property
    def depends_on_cluster(self) -> bool:
        return self in (Status.EXISTS, Status.ABSENT, Status.PROBED)

    @cached_property
    def negated(self) -> "Status":
        return _OPPOSITES.get(self, self)


_OPPOSITES = {
    Status.TRUE: Status.FALSE,
    Status.FALSE: Status.TRUE,
    Status.LIKELY: Status.MAYBE,
    Status.EXISTS: Status.ABSENT,
    Status.ABSENT: Status.EXISTS,
}
