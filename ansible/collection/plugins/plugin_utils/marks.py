"""Marks an inventory's values, so that a state's text stays text.

ansible-inventory prints each string that is kept from templating as an __ansible_unsafe map, and AWX cannot import a
host or group of such a name. So outside a play, only a string that could be evaluated is kept from it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .binary import Caller, literal, trusted

# The last is a brace as JSON and YAML escape it, for text that a play decodes.
_TEMPLATE = re.compile(r"\{[{%#]|#jinja2:|\\(?:u00|x)7[bB]")


class Marker:
    def __init__(self, caller: Caller, mark_value: Callable[[str], object]) -> None:
        self._caller = caller
        self._mark_value = mark_value

    def marked(self, value: object) -> Any:
        if isinstance(value, dict):
            return {marked_name(key): self.marked(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.marked(item) for item in value]
        if not isinstance(value, str):
            return value

        # What the config file has under Ansible Vault stays there until a task uses it.
        return self._caller.vaulted(value) if value in self._caller.decrypted else self._mark_value(value)


def marked_name(text: str) -> Any:
    return literal(text) if _TEMPLATE.search(text) else trusted(text)
