"""Gives tfout's inventory to Ansible, and applies Ansible's own constructed options to it."""

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.helpers import get_group_vars
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..plugin_utils.binary import Caller, receive, trusted
from ..plugin_utils.inventories import keep_apart
from ..plugin_utils.marks import marked

DOCUMENTATION = """
name: inventory
short_description: Hosts and variables from Terraform or OpenTofu states
description:
  - Reads tfout's config file, whose name must end in .yml or .yaml. The outputs become variables of the group all,
    or of their state's own group.
  - Set any_unparsed_is_failed in ansible.cfg, or Ansible carries on after an inventory fails.
author: The tfout authors (@tfout)
extends_documentation_fragment:
  - tfout.state.options.inventory
  - ansible.builtin.constructed
"""

EXAMPLES = """
plugin: tfout.state.inventory
states:
  - s3://acme-state/network.tfstate
  - app=../terraform/app
address: private
keyed_groups:
  - key: tfout_tags.Role
    prefix: role
"""


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "tfout.state.inventory"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        # The binary goes first, since its errors have line numbers.
        caller = Caller(loader)
        reply = receive(caller.ask("inventory", {"config": path}))
        groups, templates = marked(reply["inventory"], caller), reply["templates"] or {}
        self._read_config_data(path)

        hosts = groups.pop("_meta")["hostvars"]
        self._add_groups(groups)
        keep_apart(inventory, path, list(hosts), groups["all"]["vars"])

        earlier_groups = set(inventory.groups)
        for host, variables in hosts.items():
            for variable, value in variables.items():
                inventory.hosts[host].set_variable(variable, value)
            for variable, text in templates.get(host, {}).items():
                inventory.hosts[host].set_variable(variable, trusted(text))
            self._construct(host)

        for name in sorted(hosts.keys() & inventory.groups.keys() - earlier_groups):
            if [host.name for host in inventory.groups[name].get_hosts()] != [name]:
                raise AnsibleError(
                    f"{name} is both a host and a constructed group, so `hosts: {name}` would select that host alone;"
                    " give the group another name or a prefix"
                )

    def _add_groups(self, groups: dict[str, Any]) -> None:
        # Under force_valid_group_names, Ansible may give a group another name.
        names = {name: self.inventory.add_group(name) for name in groups}

        for name, group in groups.items():
            for host in group["hosts"]:
                self.inventory.add_host(host, names[name])
            for child in group.get("children", []):
                self.inventory.add_child(names[name], names[child])
            for variable, value in group.get("vars", {}).items():
                self.inventory.groups[names[name]].set_variable(variable, value)

    def _construct(self, host: str) -> None:
        compose, groups, keyed_groups, strict = map(self.get_option, ("compose", "groups", "keyed_groups", "strict"))
        if not (compose or groups or keyed_groups):
            return

        # The outputs are on the group all, or on their state's own group.
        member = self.inventory.hosts[host]
        variables = {**get_group_vars({self.inventory.groups["all"], *member.get_groups()}), **member.get_vars()}
        self._set_composite_vars(compose, variables, host, strict=strict)
        self._add_host_to_composed_groups(groups, variables, host, strict=strict)
        self._add_host_to_keyed_groups(keyed_groups, variables, host, strict=strict)
