"""Gives each group the outputs of the config file that is named after it."""

import os
from typing import Any

from ansible.plugins.vars import BaseVarsPlugin

from ..plugin_utils.group_outputs import GroupOutputs

DOCUMENTATION = """
name: vars
short_description: Group variables from Terraform or OpenTofu states
requirements:
  - The file that tfout install writes, or vars_plugins_enabled = host_group_vars,tfout.state.vars in ansible.cfg
description:
  - Reads terraform_vars/GROUP.yml beside the inventory or the playbook, once a run and after each refresh_inventory.
    Each is one of tfout's config files,
    and gives that group its states' outputs, sensitive ones included.
  - The variables can feed a connection. They rank as group_vars do, and lose to those of the same group.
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

_outputs = GroupOutputs(os.listdir)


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
        return _outputs.of(entities, path, loader)
