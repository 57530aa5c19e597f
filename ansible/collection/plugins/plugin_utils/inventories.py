"""Decides which hosts get the group variables of each of tfout's inventory files, and when they get the secrets.

Two files may be one stack in two environments, and a group's variables reach its hosts whichever file they are from. So
after each file, the variables of all the files are placed afresh. The secrets are placed only once Ansible has parsed
every source, so that no source can make a group's name or another variable of one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

# These list what each file left out, so they add up and do not clash.
ACCOUNTS = ("tfout_withheld", "tfout_passed_over")

_UNSET = object()

Variables = dict[str, Any]


@dataclass
class File:
    path: str
    # Each host's states and its place in them.
    hosts: dict[str, tuple[list[str], str]]
    # By group, the variables that an export has, and those that a play has on top.
    public: dict[str, Variables]
    secret: dict[str, Variables]
    # The same for a play, by host.
    secret_on_hosts: dict[str, Variables]
    # What the binary needs, to compare a later file with this one.
    load: object
    # By group, the names that another file sets differently. This file's hosts get its own values of those.
    disputed: dict[str, set[str]] = field(default_factory=dict)
    # The groups that have a rival's hosts too. Only this file's hosts get any of its variables there.
    shared_with_rival: set[str] = field(default_factory=set)

    def for_play(self, group: str) -> Variables:
        return {**self.public[group], **self.secret.get(group, {})}


class Files:
    """The files of one inventory."""

    def __init__(self, inventory: Any) -> None:
        self.parsed: list[File] = []
        self._inventory = inventory
        # By group or host and name: what was there before, and what was left there.
        self._placed: dict[tuple[Any, str], tuple[object, object]] = {}
        # How many files had been parsed when another source set a variable, and so beat those files.
        self._beaten: dict[tuple[Any, str], int] = {}

        # Ansible calls this after the last source.
        reconcile = inventory.reconcile_inventory

        def place_secrets_first() -> None:
            del inventory.reconcile_inventory
            self._take_back()
            self._place(with_secrets=True)
            reconcile()

        inventory.reconcile_inventory = place_secrets_first

    def add(self, latest: File, rivals: list[int]) -> None:
        for number, earlier in enumerate(self.parsed):
            _check_hosts(earlier, latest)
            if number in rivals:
                self._keep_all_apart(earlier, latest)
            else:
                _keep_disputes_apart(earlier, latest)

        self._take_back()
        self.parsed.append(latest)
        self._place(with_secrets=False)

    def _keep_all_apart(self, first: File, second: File) -> None:
        for ours, theirs in ((first, second), (second, first)):
            for group in ours.public:
                if group == "all" or group in theirs.public or self._hosts_in(group, theirs):
                    ours.shared_with_rival.add(group)

    def _hosts_in(self, group: str, file: File) -> list[str]:
        if group == "all":
            return list(file.hosts)
        return [host.name for host in self._inventory.groups[group].get_hosts() if host.name in file.hosts]

    def _take_back(self) -> None:
        for (owner, name), (before, ours) in self._placed.items():
            if owner.vars.get(name, _UNSET) is not ours:
                self._beaten[owner, name] = len(self.parsed)
            elif before is _UNSET:
                owner.vars.pop(name, None)
            else:
                owner.vars[name] = before
        self._placed = {}

    def _place(self, *, with_secrets: bool) -> None:
        for number, file in enumerate(self.parsed, start=1):
            for owner, name, public, secret in self._places(number, file):
                value = secret if with_secrets else public
                if self._beaten.get((owner, name), 0) < number:
                    self._set(owner, name, value)

        for name in ACCOUNTS:
            lists = [
                (file.for_play("all") if with_secrets else file.public["all"]).get(name, []) for file in self.parsed
            ]
            entries = sorted({entry for entries in lists for entry in entries})
            self._set(self._inventory.groups["all"], name, entries or _UNSET)

    def _set(self, owner: Any, name: str, value: object) -> None:
        before = self._placed.get((owner, name), (owner.vars.get(name, _UNSET), None))[0]
        if value is not _UNSET:
            owner.set_variable(name, value)
        self._placed[owner, name] = before, owner.vars.get(name, _UNSET)

    def _places(self, number: int, file: File) -> Iterator[tuple[Any, str, object, object]]:
        """Yields where each variable goes, its name, and its value without and with the secrets."""
        for group, public in file.public.items():
            variables = {name: value for name, value in file.for_play(group).items() if name not in ACCOUNTS}
            is_shared = group in file.shared_with_rival
            apart = variables.keys() if is_shared else file.disputed.get(group, set())
            own = self._own_group(number, group, file) if apart else None

            for name, secret in variables.items():
                if name in apart:
                    yield own, name, public.get(name, _UNSET), secret
                if not is_shared:
                    yield self._inventory.groups[group], name, public.get(name, _UNSET), secret

        for host, variables in file.secret_on_hosts.items():
            for name, secret in variables.items():
                yield self._inventory.hosts[host], name, _UNSET, secret

    def _own_group(self, number: int, group: str, file: File) -> Any:
        """Returns a group of the file's own hosts in a group. It beats that one, and loses to its siblings."""
        name = self._inventory.add_group(f"tfout_inventory_{number}" + ("" if group == "all" else f"_{group}"))
        self._inventory.groups[name].set_priority(0)
        if group != "all":
            self._inventory.add_child(group, name)

        for host in self._hosts_in(group, file):
            self._inventory.add_host(host, name)
        return self._inventory.groups[name]


def files_of(inventory: Any) -> Files:
    # A refresh makes a new inventory, and so starts again.
    if not hasattr(inventory, "tfout_files"):
        inventory.tfout_files = Files(inventory)
    files: Files = inventory.tfout_files
    return files


def _check_hosts(first: File, second: File) -> None:
    for host in sorted(first.hosts.keys() & second.hosts.keys()):
        (first_states, first_place), (second_states, second_place) = first.hosts[host], second.hosts[host]
        if first_place != second_place or not set(first_states) & set(second_states):
            raise AnsibleError(
                f"{first.path} and {second.path} both have a host called {host}, and Ansible would make one of the two;"
                " put their states in one file, each with its own `group`"
            )


def _keep_disputes_apart(first: File, second: File) -> None:
    for group in sorted(first.public.keys() & second.public.keys()):
        ours, theirs = first.for_play(group), second.for_play(group)
        # By repr, since 1 == True.
        names = {name for name in ours.keys() & theirs.keys() - set(ACCOUNTS) if repr(ours[name]) != repr(theirs[name])}
        if not names:
            continue

        for file in (first, second):
            file.disputed.setdefault(group, set()).update(names)
        Display().warning(
            f"{first.path} and {second.path} set {', '.join(sorted(names))} differently. Each one's hosts get its own"
            f" value, and any other host of the group {group} gets the later one's. Give each state its own `group`."
        )
