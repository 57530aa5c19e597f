"""Documentation alone: the action plugin of this name does the work."""

DOCUMENTATION = """
module: load_terraform_vars
short_description: Set a Terraform or OpenTofu state's outputs as variables
description:
  - Runs tfout on the controller, whatever the task's connection or become, and sets each output as set_fact would.
  - The hosts of one task share one read. A later task, or a retry, reads afresh.
  - Sensitive outputs are delivered, and a result that holds one is hidden at every verbosity.
  - Relative paths start at the playbook's directory. Check mode reads as usual.
notes:
  - Before ansible-core 2.19 the task cannot have a loop. List several states under states.
author: The tfout authors (@tfout)
extends_documentation_fragment: tfout.state.options.action
"""

EXAMPLES = """
- name: Load the outputs of a Terraform directory
  tfout.state.load_terraform_vars:
    source: ../terraform
    workspace: "{{ stage }}"

- name: Load two states, as net.vpc_id and app.db_host
  tfout.state.load_terraform_vars:
    states:
      - net=s3://acme-state/network.tfstate
      - name: app
        source: ../terraform/app
        backend_config: {profile: deploy}
"""

RETURN = """
outputs:
  description: The outputs, under Terraform's own names.
  returned: success
  type: dict
states:
  description: Each state's location, serial and lineage.
  returned: success
  type: list
  elements: dict
"""
