"""Gives tfout's inventory to Ansible, and applies Ansible's own constructed options to it."""

from typing import Any

from ansible import context
from ansible.errors import AnsibleError, AnsibleParserError
from ansible.inventory.helpers import get_group_vars
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.display import Display

from ..plugin_utils.binary import Caller, earlier_loads, literal, receive, trusted
from ..plugin_utils.inventories import File, files_of
from ..plugin_utils.marks import Marker, marked_name

DOCUMENTATION = """
name: inventory
short_description: Hosts and variables from Terraform or OpenTofu states
description:
  - Reads tfout's config file, whose name must end in .yml or .yaml. The outputs become variables of the group all,
    or of their state's own group.
  - Plays get the secrets too. ansible-inventory, compose, groups and keyed_groups get only those that are released.
  - compose, groups and keyed_groups can name a machine's own attributes, apart from secrets.
  - If the file cannot be read, Ansible stops.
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


def _is_for_play() -> bool:
    """Any other caller may print or store the inventory, and so gets no secret."""
    return "forks" in context.CLIARGS and "export" not in context.CLIARGS


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "tfout.state.inventory"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        # Where enable_plugins lists this plugin, it is offered every YAML file.
        content = loader.load_from_file(path)
        if not isinstance(content, dict) or content.get("plugin") != self.NAME:
            raise AnsibleParserError(f"{path} does not have the line `plugin: {self.NAME}`")

        try:
            self._populate(path)
        except Exception as error:
            # Ansible would take an exception for a file of another kind, and run the play on the hosts that are left.
            Display().error(f"{path}: {getattr(error, 'message', None) or error}", wrap_text=False)
            raise SystemExit(1) from error

    def _populate(self, path: str) -> None:
        files, caller = files_of(self.inventory), Caller(self.loader)
        request = {"config": path, "_for_play": _is_for_play(), **earlier_loads([file.load for file in files.parsed])}
        reply = receive(caller.ask("inventory", request))
        # After the binary, whose errors have line numbers.
        self._read_config_data(path)

        marker, template_marker = Marker(caller, literal if _is_for_play() else marked_name), Marker(caller, trusted)
        groups, templates = reply["inventory"], reply["templates"] or {}
        hosts = groups.pop("_meta")["hostvars"]
        # Under force_valid_group_names, Ansible may give a group another name.
        names = {name: self.inventory.add_group(marked_name(name)) for name in groups}
        self._add_members(groups, names)

        file = File(
            path,
            hosts={
                host: (reply["states"].get(str(own["tfout_state"]), []), own["tfout_resource"])
                for host, own in hosts.items()
            },
            public={names[name]: marker.marked(group.get("vars", {})) for name, group in groups.items()},
            secret={names[name]: marker.marked(own) for name, own in reply["for_play"]["groups"].items()},
            secret_on_hosts=marker.marked(reply["for_play"]["hosts"]),
            load=reply["load"],
        )
        files.add(file, reply["rivals"])

        for name, own in (reply["group_templates"] or {}).items():
            for variable, value in template_marker.marked(own).items():
                self.inventory.groups[names[name]].set_variable(variable, value)

        earlier_groups = set(self.inventory.groups)
        for host, variables in hosts.items():
            for variable, value in marker.marked(variables).items():
                self.inventory.hosts[host].set_variable(variable, value)
            for variable, value in template_marker.marked(templates.get(host, {})).items():
                self.inventory.hosts[host].set_variable(variable, value)
            self._construct(host, marker.marked(reply["attributes"].get(host, {})))
        self._check_namesakes(hosts.keys() & self.inventory.groups.keys() - earlier_groups)

    def _add_members(self, groups: dict[str, Any], names: dict[str, str]) -> None:
        for name, group in groups.items():
            for host in group["hosts"]:
                self.inventory.add_host(marked_name(host), names[name])
            for child in group.get("children", []):
                self.inventory.add_child(names[name], names[child])

    def _check_namesakes(self, names: set[str]) -> None:
        for name in sorted(names):
            if [host.name for host in self.inventory.groups[name].get_hosts()] != [name]:
                raise AnsibleError(
                    f"{name} is both a host and a constructed group, so `hosts: {name}` would select that host alone;"
                    " give the group another name or a prefix"
                )

    def _construct(self, host: str, attributes: dict[str, Any]) -> None:
        compose, groups, keyed_groups, strict = map(self.get_option, ("compose", "groups", "keyed_groups", "strict"))
        if not (compose or groups or keyed_groups):
            return

        # The outputs are on the group all, or on their state's own group. A machine's own attribute beats them.
        member = self.inventory.hosts[host]
        inherited = get_group_vars({self.inventory.groups["all"], *member.get_groups()})
        variables = {**inherited, **attributes, **member.get_vars()}
        self._set_composite_vars(compose, variables, host, strict=strict)
        self._add_host_to_composed_groups(groups, variables, host, strict=strict)
        self._add_host_to_keyed_groups(keyed_groups, variables, host, strict=strict)
