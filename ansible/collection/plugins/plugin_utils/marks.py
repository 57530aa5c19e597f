"""Marks an inventory's values as those of Ansible's own plugins are marked.

ansible-inventory prints each string that is kept from templating as an __ansible_unsafe map, and AWX cannot import a
host or group of such a name. So only a string that could be evaluated is kept from it.
"""

from __future__ import annotations

import re
from typing import Any

from .binary import Caller, literal, trusted

# The last is a brace as JSON and YAML escape it, for text that a play decodes.
_TEMPLATE = re.compile(r"\{[{%#]|#jinja2:|\\(?:u00|x)7[bB]")


def marked(value: object, caller: Caller) -> Any:
    if isinstance(value, dict):
        return {_marked_text(key): marked(member, caller) for key, member in value.items()}
    if isinstance(value, list):
        return [marked(item, caller) for item in value]
    if not isinstance(value, str):
        return value

    # What the config file has under Ansible Vault stays there until a task uses it.
    return caller.vaulted(value) if value in caller.decrypted else _marked_text(value)


def _marked_text(text: str) -> Any:
    return literal(text) if _TEMPLATE.search(text) else trusted(text)
