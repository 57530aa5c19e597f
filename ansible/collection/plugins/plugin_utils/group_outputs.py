"""Reads terraform_vars/GROUP.yml, for the collection's vars plugin and for the one that `tfout install` writes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.group import Group
from ansible.plugins.loader import vars_loader
from ansible.utils.vars import combine_vars

from .binary import Caller, accept, literal, receive

# Returns the names of the files in a folder that may be tfout's.
Lister = Callable[[str], list[str]]


class Folder:
    """What one terraform_vars folder gives. Workers inherit it, and so never read again."""

    def __init__(self, path: str, list_files: Lister) -> None:
        self._path = path
        self._files = sorted(list_files(path)) if os.path.isdir(path) else []
        self._results: dict[str, dict[str, Any] | str] = {}
        # None until the files are read. After that, those that were for no group.
        self._unread: list[str] | None = None if self._files else []

    def variables(self, group: Any, loader: Any) -> dict[str, Any]:
        if self._unread is None or group.name in self._unread:
            self._read(_all_groups(group), loader)

        result = self._results.get(group.name, {})
        if isinstance(result, str):
            raise AnsibleError(result)
        return result

    def _read(self, groups: list[str], loader: Any) -> None:
        """Reads for every group at once, since a template in a worker may ask for any host's variables."""
        request = {"folder": self._path, "files": self._files, "groups": groups, "done": list(self._results)}
        reply = receive(Caller(loader).ask("vars", request))

        self._unread = reply["unread"]
        for name, result in reply["groups"].items():
            self._results[name] = result["msg"] if result.get("failed") else literal(accept(result)["vars"])


def _all_groups(group: Any) -> list[str]:
    """Finds the inventory's groups through one of them, since a vars plugin is not given the inventory."""
    family = {group, *group.get_ancestors()}
    return sorted({relative.name for member in family for relative in member.get_descendants(include_self=True)})


def _beats_group_vars() -> bool:
    """Is true if the user's own list of vars plugins says so."""
    enabled = [name.removeprefix("ansible.builtin.") for name in constants.VARIABLE_PLUGINS_ENABLED]
    if "host_group_vars" not in enabled:
        return True
    return "tfout.state.vars" in enabled[enabled.index("host_group_vars") :]


class GroupOutputs:
    """The folders of one run."""

    def __init__(self, list_files: Lister) -> None:
        self._list_files = list_files
        self._beats_group_vars = _beats_group_vars()
        self._root: object = None
        self._folders: dict[str, Folder] = {}
        # The names that group_vars has, by directory and group.
        self._group_vars: dict[tuple[str, str], set[str]] = {}

    def of(self, entities: list[Any], directory: str, loader: Any) -> dict[str, Any]:
        """Takes one host, or a host's groups with the weakest first."""
        variables: dict[str, Any] = {}
        for entity in entities:
            if not isinstance(entity, Group):
                continue
            if entity.name == "all" and entity is not self._root:
                # refresh_inventory makes new groups.
                self._root, self._folders = entity, {}

            found = self._folder_in(directory).variables(entity, loader)
            if found:
                variables = combine_vars(variables, found)
            if variables and not self._beats_group_vars:
                beaten = self._in_group_vars(entity, loader)
                variables = {name: value for name, value in variables.items() if name not in beaten}
        return variables

    def _folder_in(self, directory: str) -> Folder:
        # The inventory and the playbook may name one directory in two ways.
        if directory not in self._folders:
            real = os.path.realpath(directory)
            if real not in self._folders:
                self._folders[real] = Folder(os.path.join(real, "terraform_vars"), self._list_files)
            self._folders[directory] = self._folders[real]
        return self._folders[directory]

    def _in_group_vars(self, group: Any, loader: Any) -> set[str]:
        """Looks in each directory so far. Ansible asks for the inventory's first, and a later one's win anyway."""
        names: set[str] = set()
        for directory in self._folders:
            key = directory, group.name
            if key not in self._group_vars:
                self._group_vars[key] = set(vars_loader.get("host_group_vars").get_vars(loader, directory, [group]))
            names |= self._group_vars[key]
        return names
