"""Keeps two of tfout's inventories in one run from giving each other's hosts their values."""

from __future__ import annotations

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ansible.errors import AnsibleError
from ansible.utils.display import Display

# These list what each inventory left out, so they add up and do not clash.
ACCOUNTS = ("tfout_withheld", "tfout_passed_over")


class Source(NamedTuple):
    path: str
    hosts: list[str]
    variables: dict[str, Any]


_parsed: WeakKeyDictionary[Any, dict[str, Source]] = WeakKeyDictionary()


def keep_apart(inventory: Any, path: str, hosts: list[str], variables: dict[str, Any]) -> None:
    """Takes the variables that one source has just set on the group all."""
    sources = _parsed.setdefault(inventory, {})
    latest = sources[path] = Source(path, hosts, variables)

    for name in ACCOUNTS:
        entries = {entry for source in sources.values() for entry in source.variables.get(name, [])}
        if entries:
            inventory.groups["all"].set_variable(name, sorted(entries))

    for earlier in sources.values():
        names = _differing(earlier, latest)
        if not names:
            continue

        clash = f"{earlier.path} and {path} set {', '.join(names)} differently"
        shared = sorted(set(earlier.hosts) & set(hosts))
        if shared:
            raise AnsibleError(
                f"{clash}, and both have the host {shared[0]}; put their states in one file, each with its own `group`"
            )

        for source in (earlier, latest):
            _give_own_values(inventory, list(sources).index(source.path) + 1, source, names)
        Display().warning(
            f"{clash}. Each one's hosts get its own value, and any other host gets the later one's."
            " Give each state a `group` to keep its outputs off the group all."
        )


def _differing(first: Source, second: Source) -> list[str]:
    common = first.variables.keys() & second.variables.keys() - set(ACCOUNTS)
    # By repr, since 1 == True.
    return sorted(name for name in common if repr(first.variables[name]) != repr(second.variables[name]))


def _give_own_values(inventory: Any, number: int, source: Source, names: list[str]) -> None:
    # On a group that loses to every other, so that all which beat these variables before still does.
    name = inventory.add_group(f"tfout_inventory_{number}")
    group = inventory.groups[name]
    group.set_priority(0)

    for host in source.hosts:
        inventory.add_host(host, name)
    for variable in names:
        group.set_variable(variable, source.variables[variable])
