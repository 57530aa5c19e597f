"""Written by `make generate`; edit the declarations instead."""

from __future__ import annotations


class ModuleDocFragment:
    ACTION = r"""
options:
  source:
    description: "A state file, a Terraform directory, a URL, or a pattern of those; NAME=SOURCE nests its outputs under NAME."
    type: str
  states:
    description: "Several states, read at once.
      Each is a source, or a map of options for that state."
    type: raw
  config:
    description: "A config file.
      Options given here beat those at its top level."
    type: str
  backend:
    description: "Name the state by a backend type and its settings alone."
    type: str
  backend_config:
    description: "Backend settings under Terraform's names, or a .tfbackend file of them."
    type: raw
  var_file:
    description: "A file of input variables, for OpenTofu's backend and encryption blocks."
    type: raw
  var:
    description: "An input variable for those blocks.
      It beats the files."
    type: raw
  workspace:
    description: "The workspace; the default is TF_WORKSPACE, then the directory's selected one."
    type: str
  at:
    description: "Read an earlier version: a serial, a time, a version's ID, or previous for the one before the last apply."
    type: str
  lineage:
    description: "Refuse a state with any other lineage."
    type: str
  verify:
    description: "Check all of the JSON in a state, and not just the parts that are used."
    type: bool
  optional:
    description: "Pass over a state that does not exist.
      A denial or a fault is still an error."
    type: bool
  if_locked:
    description: "What to do during an apply: auto, wait, fail, warn or ignore.
      The default is TFOUT_IF_LOCKED, or else auto, which waits if it sees a lock."
    type: str
    choices: [ignore, auto, warn, fail, wait]
  allow_commands:
    description: "Let a Terragrunt unit's run_cmd start programs, as TFOUT_ALLOW_COMMANDS=1 does.
      No config file can."
    type: bool
  timeout:
    description: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is 60s."
    type: str
  attributes:
    description: "Take a value from a resource, such as cidr=aws_vpc.main.cidr_block, as an output of that name."
    type: raw
  expect:
    description: "Refuse a state unless it has this output, with this Terraform type, such as ports=list(number)."
    type: raw
  only:
    description: "Take only these outputs, by name or glob.
      It releases no secret."
    type: list
    elements: str
  exclude:
    description: "Leave out these outputs, by name or glob."
    type: list
    elements: str
  release:
    description: "Release these secrets, which are outputs or host variables, by their exact names.
      It selects nothing."
    type: list
    elements: str
  prefix:
    description: "Put this before each name.
      For a shell it replaces TF_OUT_."
    type: str
  namespace:
    description: "Put all the outputs under one Ansible variable."
    type: str
  sensitive:
    description: "Release sensitive outputs; false withholds them where they would be delivered."
    type: bool
  allow_empty:
    description: "Accept a state that has no outputs, and a pattern that matches none."
    type: bool
  wrapped:
    description: "Give each output as a map of value and type."
    type: bool
  cacheable:
    description: "Also put the outputs under ansible_facts and in the fact cache.
      Sensitive ones must then be asked for."
    type: bool
  object:
    description: "The state's local path, or its key in the bucket or container."
    type: str
  s3_bucket:
    description: "The S3 bucket that holds object."
    type: str
  aws_region:
    description: "The bucket's region."
    type: str
  aws_profile:
    description: "The AWS profile."
    type: str
  aws_access_key:
    description: "An AWS access key ID."
    type: str
  aws_secret_access_key:
    description: "The secret that goes with aws_access_key."
    type: str
  storage_account_name:
    description: "The Azure storage account that holds object."
    type: str
  container_name:
    description: "The container in that account."
    type: str
  resource_group:
    description: "The account's resource group, for fetching its key after az login."
    type: str
    aliases: [resource_group_name]
  subscription_id:
    description: "The account's subscription."
    type: str
"""

    LOOKUP = r"""
options:
  source:
    description: "A state file, a Terraform directory, a URL, or a pattern of those; NAME=SOURCE nests its outputs under NAME."
    type: str
  states:
    description: "Several states, read at once.
      Each is a source, or a map of options for that state."
    type: raw
  config:
    description: "A config file.
      Options given here beat those at its top level."
    type: str
  backend:
    description: "Name the state by a backend type and its settings alone."
    type: str
  backend_config:
    description: "Backend settings under Terraform's names, or a .tfbackend file of them."
    type: raw
  var_file:
    description: "A file of input variables, for OpenTofu's backend and encryption blocks."
    type: raw
  var:
    description: "An input variable for those blocks.
      It beats the files."
    type: raw
  workspace:
    description: "The workspace; the default is TF_WORKSPACE, then the directory's selected one."
    type: str
  at:
    description: "Read an earlier version: a serial, a time, a version's ID, or previous for the one before the last apply."
    type: str
  lineage:
    description: "Refuse a state with any other lineage."
    type: str
  verify:
    description: "Check all of the JSON in a state, and not just the parts that are used."
    type: bool
  optional:
    description: "Pass over a state that does not exist.
      A denial or a fault is still an error."
    type: bool
  if_locked:
    description: "What to do during an apply: auto, wait, fail, warn or ignore.
      The default is TFOUT_IF_LOCKED, or else auto, which waits if it sees a lock."
    type: str
    choices: [ignore, auto, warn, fail, wait]
  allow_commands:
    description: "Let a Terragrunt unit's run_cmd start programs, as TFOUT_ALLOW_COMMANDS=1 does.
      No config file can."
    type: bool
  timeout:
    description: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is 60s."
    type: str
  attributes:
    description: "Take a value from a resource, such as cidr=aws_vpc.main.cidr_block, as an output of that name."
    type: raw
  expect:
    description: "Refuse a state unless it has this output, with this Terraform type, such as ports=list(number)."
    type: raw
  only:
    description: "Take only these outputs, by name or glob.
      It releases no secret."
    type: list
    elements: str
  exclude:
    description: "Leave out these outputs, by name or glob."
    type: list
    elements: str
  release:
    description: "Release these secrets, which are outputs or host variables, by their exact names.
      It selects nothing."
    type: list
    elements: str
  default:
    description: "The value for a name that the state lacks.
      A state that is missing is still an error."
    type: raw
  sensitive:
    description: "Release sensitive outputs; false withholds them where they would be delivered."
    type: bool
  allow_empty:
    description: "Accept a state that has no outputs, and a pattern that matches none."
    type: bool
  object:
    description: "The state's local path, or its key in the bucket or container."
    type: str
  s3_bucket:
    description: "The S3 bucket that holds object."
    type: str
  aws_region:
    description: "The bucket's region."
    type: str
  aws_profile:
    description: "The AWS profile."
    type: str
  aws_access_key:
    description: "An AWS access key ID."
    type: str
  aws_secret_access_key:
    description: "The secret that goes with aws_access_key."
    type: str
  storage_account_name:
    description: "The Azure storage account that holds object."
    type: str
  container_name:
    description: "The container in that account."
    type: str
  resource_group:
    description: "The account's resource group, for fetching its key after az login."
    type: str
    aliases: [resource_group_name]
  subscription_id:
    description: "The account's subscription."
    type: str
"""

    INVENTORY = r"""
options:
  source:
    description: "A state file, a Terraform directory, a URL, or a pattern of those; NAME=SOURCE nests its outputs under NAME."
    type: str
  states:
    description: "Several states, read at once.
      Each is a source, or a map of options for that state."
    type: raw
  backend:
    description: "Name the state by a backend type and its settings alone."
    type: str
  backend_config:
    description: "Backend settings under Terraform's names, or a .tfbackend file of them."
    type: raw
  var_file:
    description: "A file of input variables, for OpenTofu's backend and encryption blocks."
    type: raw
  var:
    description: "An input variable for those blocks.
      It beats the files."
    type: raw
  workspace:
    description: "The workspace; the default is TF_WORKSPACE, then the directory's selected one."
    type: str
  at:
    description: "Read an earlier version: a serial, a time, a version's ID, or previous for the one before the last apply."
    type: str
  lineage:
    description: "Refuse a state with any other lineage."
    type: str
  verify:
    description: "Check all of the JSON in a state, and not just the parts that are used."
    type: bool
  optional:
    description: "Pass over a state that does not exist.
      A denial or a fault is still an error."
    type: bool
  if_locked:
    description: "What to do during an apply: auto, wait, fail, warn or ignore.
      The default is TFOUT_IF_LOCKED, or else auto, which waits if it sees a lock."
    type: str
    choices: [ignore, auto, warn, fail, wait]
  timeout:
    description: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is 60s."
    type: str
  attributes:
    description: "Take a value from a resource, such as cidr=aws_vpc.main.cidr_block, as an output of that name."
    type: raw
  expect:
    description: "Refuse a state unless it has this output, with this Terraform type, such as ports=list(number)."
    type: raw
  only:
    description: "Take only these outputs, by name or glob.
      It releases no secret."
    type: list
    elements: str
  exclude:
    description: "Leave out these outputs, by name or glob."
    type: list
    elements: str
  release:
    description: "Release these secrets, which are outputs or host variables, by their exact names.
      It selects nothing."
    type: list
    elements: str
  prefix:
    description: "Put this before each name.
      For a shell it replaces TF_OUT_."
    type: str
  namespace:
    description: "Put all the outputs under one Ansible variable."
    type: str
  sensitive:
    description: "Release sensitive outputs; false withholds them where they would be delivered."
    type: bool
  allow_empty:
    description: "Accept a state that has no outputs, and a pattern that matches none."
    type: bool
  plugin:
    description: "Always tfout.state.inventory.
      Without it, Ansible hides a failure of this file."
    type: str
    choices: [tfout.state.inventory]
  hosts:
    description: "Rules that say which outputs and resources are hosts.
      Leave it out for the defaults; [] gives variables only."
    type: raw
  since:
    description: "Compare with previous, none, a version as for at, or a file: a baseline, a state or the plan that was applied.
      TFOUT_SINCE beats a config file."
    type: raw
  plan:
    description: "Compare with what this plan from show -json would leave.
      TFOUT_PLAN beats a config file."
    type: raw
  machines:
    description: "Take only these machine types, by name or glob, unless a rule names another.
      The default is all."
    type: list
    elements: str
  jump:
    description: "Reach the hosts through this host of the inventory, or through USER@HOST:PORT.
      In a config file, null turns that off."
    type: str
  via:
    description: "Reach the hosts through a cloud's tunnel: ssm, instance-connect or iap.
      In a config file it may be a map of type, profile, region and project, or null."
    type: raw
  host_keys:
    description: "With by_machine, keep each host key under its machine's identity, so that a replacement is a new host to ssh.
      The default is by_address."
    type: str
    choices: [by_address, by_machine]
  address:
    description: "The kind of address to prefer: public (the default), private, ipv6, or name where DNS knows the hosts."
    type: str
    choices: [public, private, ipv6, name]
  group_by:
    description: "Make a group for each value at these paths, such as tags.Role, zone, module or resource.
      In a config file, an entry may be a map of path, prefix and split."
    type: raw
"""
