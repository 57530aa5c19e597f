"""Sets a state's outputs as variables. The documentation is in modules/load_terraform_vars.py."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.handler import Handler
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils.binary import TRUSTS_BY_DEFAULT, decode, encode, literal, run
from ..plugin_utils.shared import SharedReplies

_NAME = "tfout.state.load_terraform_vars" if __name__.startswith("ansible_collections.") else "load_terraform_vars"

# Ansible gives set_fact's precedence, and keeps values out of the fact cache, to the names in these lists alone.
# Renaming the task to set_fact instead would have an `until` retry run the real one, on this task's arguments.
for _names in ("_ACTION_SET_FACT", "_ACTION_WITH_CLEAN_FACTS"):
    setattr(constants, _names, [*getattr(constants, _names), _NAME])

_importer = os.getpid()
_replies = SharedReplies()

# What this worker has asked already. Asking again is an `until` retry, which must not get another host's reply.
_asked: set[bytes] = set()


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            result = decode(self._read(task_vars or {}))
        except AnsibleError as error:
            return {"failed": True, "changed": False, "msg": literal(error.message)}
        # Hiding a result hides its warnings too.
        for warning in result.pop("warnings"):
            Display().warning(warning)
        hidden = result.pop("_ansible_no_log")
        # The task may have used another spelling.
        self._task.action = _NAME
        return {**literal(result), **({"_ansible_no_log": True} if hidden else {})}

    def _read(self, task_vars: dict[str, Any]) -> bytes:
        if os.getpid() == _importer:
            raise AnsibleError(
                "this strategy did not load load_terraform_vars before starting its workers, so the outputs would reach"
                " the fact cache; use the linear or the free strategy"
            )
        if TRUSTS_BY_DEFAULT and (self._task.loop is not None or self._task.loop_with):
            raise AnsibleError(
                "load_terraform_vars cannot run in a loop before ansible-core 2.19, where the outputs could end up in the"
                " fact cache and below play variables; list the states under `states:` in one task"
            )
        request = encode(self._task.args)
        raw_environment: dict[str, object] = {}
        self._compute_environment_string(raw_environment)
        environment = {str(name): str(value) for name, value in raw_environment.items()}
        directory = self._loader.get_basedir()

        def read() -> bytes:
            return run("action", request, directory, environment)

        # Each `serial` batch reads for itself, since the one before it may have changed the state.
        batch = str(next(iter(task_vars.get("ansible_play_batch", [])), ""))
        key = request + json.dumps([self._task._uuid, batch, directory, environment], sort_keys=True).encode()
        # A handler is one task that runs at several points of a play.
        if key in _asked or isinstance(self._task, Handler):
            return read()
        _asked.add(key)
        return _replies.get(key, str(task_vars.get("inventory_hostname")), read)
