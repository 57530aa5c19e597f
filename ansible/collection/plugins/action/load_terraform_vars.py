"""Sets a state's outputs as variables. The documentation is in modules/load_terraform_vars.py."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.handler import Handler
from ansible.plugins.action import ActionBase

from ..plugin_utils.binary import TRUSTS_BY_DEFAULT, Caller, earlier_loads, encode, literal, receive
from ..plugin_utils.shared import share_replies

_NAME = "tfout.state.load_terraform_vars" if __name__.startswith("ansible_collections.") else "load_terraform_vars"

# From ansible-core 2.21, an action can say where its variables go.
_HAS_VARIABLE_LAYERS = hasattr(ActionBase, "register_host_variables")

# Older cores give set_fact's precedence, and keep values out of the fact cache, to the names in these lists alone.
# Renaming the task to set_fact instead would have an `until` retry run the real one, on this task's arguments.
if not _HAS_VARIABLE_LAYERS:
    for _names in ("_ACTION_SET_FACT", "_ACTION_WITH_CLEAN_FACTS"):
        setattr(constants, _names, [*getattr(constants, _names), _NAME])

# The variable that records a host's loads, as JSON text with no value in it.
_LOADS = "tfout_loads"

_importer = os.getpid()
_replies = share_replies()

# What this worker has asked already. Asking again is an `until` retry, which must not get another host's reply.
_asked: set[bytes] = set()

# The tasks whose no_log this worker turned on.
_hidden_tasks: set[str] = set()


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)

        # An earlier attempt's secret must not hide this attempt's error.
        if self._task._uuid in _hidden_tasks:
            self._task.no_log = False

        try:
            self._check_old_core()
            reply = receive(self._read(task_vars or {}))
        except AnsibleError as error:
            return {"failed": True, "changed": False, "msg": literal(error.message)}

        holds_secret = reply.pop("_ansible_no_log")
        reply["ansible_facts"][_LOADS] = reply.pop("loads")
        result: dict[str, Any] = literal(reply)
        self._set_variables(result)
        if holds_secret:
            self._hide(result)
        return result

    def _check_old_core(self) -> None:
        """Refuses the cases in which the patched lists would have no effect."""
        if not _HAS_VARIABLE_LAYERS and os.getpid() == _importer:
            raise AnsibleError(
                "this strategy did not load load_terraform_vars before starting its workers, so the outputs would reach"
                " the fact cache; use the linear or the free strategy"
            )
        if TRUSTS_BY_DEFAULT and (self._task.loop is not None or self._task.loop_with):
            raise AnsibleError(
                "load_terraform_vars cannot run in a loop before ansible-core 2.19, where the outputs could end up in"
                " the fact cache and below play variables; list the states under `states:` in one task"
            )

    def _set_variables(self, result: dict[str, Any]) -> None:
        if not _HAS_VARIABLE_LAYERS:
            # The task may have used another spelling than the one in the lists.
            self._task.action = _NAME
            return

        from ansible.plugins.action import VariableLayer

        # Ansible keeps the very map that it is given, so each layer gets its own. Registering an empty one as
        # cacheable is what stops Ansible from caching the result's ansible_facts.
        facts = result["ansible_facts"]
        cached = dict(facts) if result.pop("_ansible_facts_cacheable") else {}
        self.register_host_variables(cached, VariableLayer.CACHEABLE_FACT)
        self.register_host_variables(dict(facts), VariableLayer.EPHEMERAL_FACT)

    def _hide(self, result: dict[str, Any]) -> None:
        result["_ansible_no_log"] = True

        # Releases without the fix for CVE-2024-8775 overwrite that key, but do obey the task's own setting.
        if TRUSTS_BY_DEFAULT and not self._task.no_log:
            self._task.no_log = True
            _hidden_tasks.add(self._task._uuid)

    def _read(self, task_vars: dict[str, Any]) -> bytes:
        arguments = {**self._task.args, **earlier_loads(json.loads(str(task_vars.get(_LOADS, "[]"))))}
        request = encode(arguments)
        raw_environment: dict[str, object] = {}
        self._compute_environment_string(raw_environment)
        environment = {str(name): str(value) for name, value in raw_environment.items()}
        directory = self._loader.get_basedir()

        def read() -> bytes:
            return Caller(self._loader, directory, environment).ask("action", arguments)

        # Each `serial` batch reads for itself, since the one before it may have changed the state.
        batch = str(next(iter(task_vars.get("ansible_play_batch", [])), ""))
        key = request + json.dumps([self._task._uuid, batch, directory, environment], sort_keys=True).encode()

        # A handler is one task that runs at several points of a play.
        if _replies is None or key in _asked or isinstance(self._task, Handler):
            return read()
        _asked.add(key)
        return _replies.get(key, str(task_vars.get("inventory_hostname")), read)
