"""What each command does when root runs it in another account's home."""

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.home import HOME_VARIABLE
from cronwise.host.home_owner import other_owner

# `completion` uses no home. The others start a process that becomes the owner by itself.
_LEFT_AS_ROOT = (["completion"], ["daemon"], ["worker"])


def act_as_home_owner(arguments: list[str]) -> None:
    if arguments[:1] in _LEFT_AS_ROOT or (owner := other_owner()) is None:
        return
    from cronwise.host.acting_as_owner import become, give_up_root

    if arguments[:1] == ["service"] and "--system" in arguments:
        raise BadInput(
            f"a system service is for root's jobs, but {printable(owner.folder)} is not root's.",
            f"Use `sudo -H`, and leave {HOME_VARIABLE} unset.",
        )
    become(owner)
    leaves_a_server = arguments[:1] == ["serve"] or arguments[:2] == ["service", "install"]
    if leaves_a_server and arguments[-1] not in ("-h", "--help"):
        give_up_root()
