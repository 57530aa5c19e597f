"""Looks up outputs by name."""

DOCUMENTATION = """
name: output
short_description: Look up outputs in a Terraform or OpenTofu state
description:
  - Returns the named outputs, sensitive ones included, with one read for each call.
  - Relative paths start at the playbook's directory.
notes:
  - Ansible evaluates a lookup in each worker, each time it is used. For many hosts, use the action plugin
    tfout.state.load_terraform_vars or the inventory, which read once.
  - A lookup cannot hide what it returns. Put no_log on the tasks that use a secret.
author: The tfout authors (@tfout)
options:
  _terms:
    description: Output names, or paths such as db.hosts[0].
    required: true
extends_documentation_fragment: tfout.state.options.lookup
"""

EXAMPLES = """
db_host: "{{ lookup('tfout.state.output', 'db.hosts[0]', source='../terraform') }}"
network: "{{ query('tfout.state.output', 'vpc_id', 'subnet_ids', source='s3://acme-state/network.tfstate') }}"
"""

RETURN = """
_raw:
  description: One value for each name.
  type: list
"""

from typing import Any, Optional

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.binary import look_up


class LookupModule(LookupBase):
    def run(self, terms: list[object], variables: Optional[dict[str, Any]] = None, **options: object) -> list[object]:
        return look_up("lookup", terms, options, self._loader)
