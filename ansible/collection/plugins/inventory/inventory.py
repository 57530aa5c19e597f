"""Gives tfout's inventory to Ansible, and applies Ansible's own constructed options to it."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.helpers import get_group_vars
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..plugin_utils.binary import encode, literal, receive, run, trusted
from ..plugin_utils.inventories import keep_apart

DOCUMENTATION = """
name: inventory
short_description: Hosts and variables from Terraform or OpenTofu states
description:
  - Reads tfout's config file, whose name must end in .yml or .yaml. The outputs become variables of the group all,
    or of their state's own group.
  - Set any_unparsed_is_failed in ansible.cfg, or Ansible carries on after an inventory fails.
author: The tfout authors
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
        reply = receive(run("inventory", encode({"config": path})))
        groups, templates = literal(reply["inventory"]), reply["templates"] or {}
        self._read_config_data(path)
        hosts = groups.pop("_meta")["hostvars"]
        for name in groups:
            inventory.add_group(name)
        for name, group in groups.items():
            for host in group["hosts"]:
                inventory.add_host(host, name)
            for child in group.get("children", []):
                inventory.add_child(name, child)
            for variable, value in group.get("vars", {}).items():
                inventory.groups[name].set_variable(variable, value)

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
