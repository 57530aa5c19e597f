"""Written by `tfout install`. Ansible loads a plugin in this folder unasked, as it does none in a collection.

This one reads terraform_vars/GROUP.yml through the collection tfout.state, and stops a run whose inventory is one of
tfout's config files that Ansible would pass over. In a project with neither, it does nothing.
"""

from __future__ import annotations

import importlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, ClassVar

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.inventory.manager import IGNORED
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.vars import BaseVarsPlugin
from ansible.utils.display import Display

# Without the key options, old cores parse this text again many times for each host and task.
DOCUMENTATION = """
name: tfout
short_description: Turns on the vars plugin of tfout.state
description: Reads terraform_vars/GROUP.yml, if it is one of tfout's config files.
options: {}
"""

_INVENTORY_PLUGIN = "tfout.state.inventory"
_FOLDER = "terraform_vars"

# These spare the parser most files that are not tfout's.
_STATE_KEY = re.compile(rb"""(?:^|[{,])\s*["']?(?:source|states|backend)["']?\s*:""", re.MULTILINE)
_PLUGIN_LINE = re.compile(rb"""^(?:\xef\xbb\xbf)?plugin\s*:\s*["']?(tfout[\w.]*)""", re.MULTILINE)
_VAULT = b"$ANSIBLE_VAULT"


def _start_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(64 << 10).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def _names_state(content: object) -> bool:
    """Text under source, or a list under states, is never a valid group."""
    if not isinstance(content, dict) or "plugin" in content:
        return False
    has_backend = isinstance(content.get("backend"), str) and "backend_config" in content
    return has_backend or isinstance(content.get("source"), str) or isinstance(content.get("states"), list)


def _from_collection(name: str) -> Any:
    """Returns None if the collection is absent, or is too old to have the module."""
    try:
        return importlib.import_module("ansible_collections.tfout.state.plugins." + name)
    except ImportError:
        return None


def _inventory_files(source: str) -> Iterator[str]:
    if os.path.isfile(source):
        yield source
    elif os.path.isdir(source):
        for name in sorted(os.listdir(source)):
            if name != _FOLDER and not IGNORED.search(
                os.fsencode(name) if isinstance(IGNORED.pattern, bytes) else name
            ):
                yield from _inventory_files(os.path.join(source, name))


def _why_passed_over(path: str) -> str:
    """Returns why Ansible takes no host from a file that is meant for tfout, or "" for any other file."""
    start = _start_of(path)
    is_script = start.startswith(b"#!") and os.access(path, os.X_OK)
    plugin = _PLUGIN_LINE.search(start)
    if is_script or not (plugin or _STATE_KEY.search(start)):
        return ""

    try:
        content = DataLoader().load_from_file(path)
    except AnsibleError:
        return "is not valid YAML; `tfout inventory --config` with that file says where" if plugin else ""

    if not plugin:
        return (
            f"is a config file of tfout's, and lacks the line `plugin: {_INVENTORY_PLUGIN}`"
            if _names_state(content)
            else ""
        )
    if plugin[1].decode() != _INVENTORY_PLUGIN:
        return f"names no plugin that exists; write `plugin: {_INVENTORY_PLUGIN}`"
    if not path.endswith((".yml", ".yaml")):
        return "needs a name that ends in .yml"
    if not _from_collection("inventory.inventory"):
        return "needs the collection tfout.state, which is not on this project's path; run `tfout install` here"
    if not {"auto", "ansible.builtin.auto", _INVENTORY_PLUGIN} & set(constants.INVENTORY_ENABLED):
        return "needs `auto` among enable_plugins in ansible.cfg"
    return ""


def _check_inventories() -> None:
    for source in context.CLIARGS.get("inventory") or []:
        for path in _inventory_files(os.path.expanduser(source)):
            reason = _why_passed_over(path)
            if reason:
                # Ansible would take an exception for a broken plugin, and carry on.
                Display().error(f"{path} {reason}", wrap_text=False)
                sys.exit(1)


# Ansible imports this file once it has parsed the inventory. At the stage inventory it would be asked for each host.
_check_inventories()


def _config_files(folder: str, loader: Any) -> list[str]:
    """Other projects have folders of this name, so only the files that name a state count."""
    names = []
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        start = _start_of(path)
        if not name.endswith((".yml", ".yaml", ".json")) and "." in name:
            continue
        if not (start.startswith(_VAULT) or _STATE_KEY.search(start)):
            continue

        try:
            is_config = _names_state(loader.load_from_file(path))
        except AnsibleError:
            # The binary says what is wrong with it, to the plays that need it.
            is_config = True
        if is_config:
            names.append(name)
    return names


class VarsModule(BaseVarsPlugin):
    # From ansible-core 2.16, this spares Ansible a new instance for every call.
    is_stateless = True

    # The collection's reader, once a folder needs it, and the directories that have been looked in.
    _outputs: Any = None
    _directories: ClassVar[set[str]] = set()

    # Ansible asks for the stage many times for each host and task, and its own way to answer is slow.
    def has_option(self, option: str) -> bool:
        return option == "stage"

    def get_option(self, option: str, hostvars: Any = None) -> str:
        if not self.has_option(option):
            raise KeyError(option)
        return "task"

    def get_vars(self, loader: Any, path: str, entities: list[Any], cache: bool = True) -> dict[str, Any]:
        if path not in self._directories:
            self._directories.add(path)
            self._start_if_needed(os.path.join(path, _FOLDER), loader)
        if VarsModule._outputs is None:
            return {}

        variables: dict[str, Any] = VarsModule._outputs.of(entities, path, loader)
        return variables

    def _start_if_needed(self, folder: str, loader: Any) -> None:
        if VarsModule._outputs is not None or "tfout.state.vars" in constants.VARIABLE_PLUGINS_ENABLED:
            return

        module = (
            os.path.isdir(folder) and _config_files(folder, loader) and _from_collection("plugin_utils.group_outputs")
        )
        if module:
            VarsModule._outputs = module.GroupOutputs(lambda other: _config_files(other, loader))
