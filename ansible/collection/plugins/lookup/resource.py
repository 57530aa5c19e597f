"""Looks up values in resources by a reference."""

DOCUMENTATION = """
name: resource
short_description: Look up a resource's attributes in a Terraform or OpenTofu state
description:
  - Returns the value of each reference, sensitive or not, with one read for each call.
  - A reference gives an attribute, an instance, or all the instances of a count (a list) or a for_each (a map).
  - Relative paths start at the playbook's directory.
notes:
  - Ansible evaluates a lookup in each worker, each time it is used. For many hosts, give the action plugin
    tfout.state.load_terraform_vars or the inventory the option attributes, which reads once.
  - A lookup cannot hide what it returns. Put no_log on the tasks that use a secret.
author: The tfout authors (@tfout)
options:
  _terms:
    description: References as Terraform writes them, such as aws_vpc.main.cidr_block. A named state's name comes first.
    required: true
extends_documentation_fragment: tfout.state.options.lookup
"""

EXAMPLES = """
cidr: "{{ lookup('tfout.state.resource', 'aws_vpc.main.cidr_block', source='../terraform') }}"
ips: "{{ lookup('tfout.state.resource', 'aws_instance.web[*].private_ip', source='../terraform', default=[]) }}"
"""

RETURN = """
_raw:
  description: One value for each reference.
  type: list
"""

from typing import Any, Optional

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.binary import look_up


class LookupModule(LookupBase):
    def run(self, terms: list[object], variables: Optional[dict[str, Any]] = None, **options: object) -> list[object]:
        return look_up("resource", terms, options, self._loader)
