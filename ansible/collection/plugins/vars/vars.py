"""Gives each group the outputs of the config file that is named after it."""

import os
from typing import Any, Optional, Union

from ansible.errors import AnsibleError
from ansible.inventory.group import Group
from ansible.plugins.vars import BaseVarsPlugin
from ansible.utils.vars import combine_vars

from ..plugin_utils.binary import Caller, accept, literal, receive

DOCUMENTATION = """
name: vars
short_description: Group variables from Terraform or OpenTofu states
requirements:
  - Enabled in ansible.cfg, as vars_plugins_enabled = host_group_vars,tfout.state.vars
description:
  - Reads terraform_vars/GROUP.yml beside the inventory or the playbook, once a run. Each is one of tfout's config
    files, and gives that group its states' outputs, sensitive ones included.
  - The variables rank as group_vars do, and can feed a connection.
author: The tfout authors (@tfout)
options:
  stage:
    description: When Ansible runs the plugin. It cannot be changed, so that no export of the inventory has a secret.
    type: str
    default: task
"""

EXAMPLES = """
# terraform_vars/web.yml
source: s3://acme-state/web.tfstate
only: [ssh_user, ssh_port]
"""


class Folder:
    """What one terraform_vars folder gives. Workers inherit it, and so never read again."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._results: dict[str, Union[dict[str, Any], str]] = {}
        # None until the folder is listed. After that, the files that were for no group.
        self._unread: Optional[list[str]] = None if os.path.isdir(path) else []

    def variables(self, group: Any, loader: Any) -> dict[str, Any]:
        if self._unread is None or group.name in self._unread:
            self._read(_all_groups(group), loader)

        result = self._results.get(group.name, {})
        if isinstance(result, str):
            raise AnsibleError(result)
        return result

    def _read(self, groups: list[str], loader: Any) -> None:
        """Reads for every group at once, since a template in a worker may ask for any host's variables."""
        request = {"folder": self._path, "groups": groups, "done": list(self._results)}
        reply = receive(Caller(loader).ask("vars", request))

        self._unread = reply["unread"]
        for name, result in reply["groups"].items():
            self._results[name] = result["msg"] if result.get("failed") else literal(accept(result)["vars"])


def _all_groups(group: Any) -> list[str]:
    """Finds the inventory's groups through one of them, since a vars plugin is not given the inventory."""
    family = {group, *group.get_ancestors()}
    return sorted({relative.name for member in family for relative in member.get_descendants(include_self=True)})


_folders: dict[str, Folder] = {}


def _folder_in(directory: str) -> Folder:
    # The inventory and the playbook may name one directory in two ways.
    if directory not in _folders:
        real = os.path.realpath(directory)
        _folders[directory] = _folders.setdefault(real, Folder(os.path.join(real, "terraform_vars")))
    return _folders[directory]


class VarsModule(BaseVarsPlugin):
    # From ansible-core 2.16, this spares Ansible a new instance for every call.
    is_stateless = True

    # Ansible asks for the stage many times for each host and task, and its own way to answer is slow.
    def has_option(self, option: str) -> bool:
        return option == "stage"

    def get_option(self, option: str, hostvars: Any = None) -> str:
        if not self.has_option(option):
            raise KeyError(option)
        return "task"

    def get_vars(self, loader: Any, path: str, entities: list[Any], cache: bool = True) -> dict[str, Any]:
        variables: dict[str, Any] = {}
        for entity in entities:
            found = _folder_in(path).variables(entity, loader) if isinstance(entity, Group) else {}
            if found:
                variables = combine_vars(variables, found)
        return variables
