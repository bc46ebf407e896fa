"""Find each guest of a host a place on the others. Free capacity in total does not prove one."""

from collections import Counter
from collections.abc import Iterable, Sequence

from .hosts import RESOURCES, Amounts, Host


class Packing:
    """Hosts whose guests may move between them."""

    def __init__(self, receivers: Iterable[Host]) -> None:
        self._hosts = {host.name: host for host in receivers}
        self._guests = {name: list(host.guests) for name, host in self._hosts.items()}
        self._used = {name: Counter(host.used) for name, host in self._hosts.items()}

    def vacate(self, host: Host) -> bool:
        """Move all its guests, and those that it has taken in since, or else change nothing."""
        others = [name for name in self._hosts if name != host.name]
        guests = self._guests.get(host.name, host.guests)
        moves: list[tuple[Amounts, str]] = []
        for guest in sorted(guests, key=_size, reverse=True):
            place = self._place(guest, others)
            if place is None:
                for moved, name in moves:
                    self._used[name].subtract(moved)
                return False
            self._used[place].update(guest)
            moves.append((guest, place))
        for guest, name in moves:
            self._guests[name].append(guest)
        self._hosts.pop(host.name, None)
        # Those that had no room go to the back, so that the next search does not begin with them.
        for name in others[: others.index(moves[-1][1])] if moves else ():
            self._hosts[name] = self._hosts.pop(name)
        return True

    def _place(self, guest: Amounts, names: Sequence[str]) -> str | None:
        for name in names:
            host, used = self._hosts[name], self._used[name]
            if all(
                used[resource] + amount <= host.capacity.get(resource, 0)
                and amount <= host.max_unit.get(resource, amount)
                for resource, amount in guest.items()
            ):
                return name
        return None


def _size(guest: Amounts) -> list[int]:
    return [guest.get(resource, 0) for resource in reversed(RESOURCES)]
