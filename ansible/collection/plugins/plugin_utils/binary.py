"""Runs the tfout binary, which makes every decision."""

from __future__ import annotations

import contextlib
import json
import os
import platform
import resource
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.release import __version__ as ansible_version
from ansible.utils.display import Display

try:
    from ansible.module_utils.secrets import register_secret
except ImportError:  # Before ansible-core 2.22.
    register_secret = None

# The twin of Protocol in the binary's internal/plugin/plugin.go.
PROTOCOL = "3"

# `tfout install` fills this in.
INSTALLED_BINARY = ""

# Before 2.19, Ansible evaluates any string that is not marked unsafe. From then on, only one that is marked trusted.
TRUSTS_BY_DEFAULT = tuple(int(part) for part in ansible_version.split(".")[:2]) < (2, 19)

# Keys the digests by which two loads' values are compared, so that no digest says anything about a secret.
_LOADS_KEY = os.urandom(16).hex()

# The Go runtime reserves, but does not use, most of this.
_ADDRESS_SPACE_NEEDED = 2_000_000 << 10


def _bundled_binary() -> str:
    """Returns where the collection's tarball has the binary for this machine, whether or not it is there."""
    machine = platform.machine()
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    return str(Path(__file__).parents[2] / "bin" / f"tfout-{sys.platform}-{architecture}")


def find_binary() -> str:
    chosen = os.environ.get("TFOUT_BINARY")
    for candidate in [chosen] if chosen else [_bundled_binary(), INSTALLED_BINARY, "tfout"]:
        found = shutil.which(candidate)
        if found:
            return os.path.abspath(found)
    if chosen:
        raise AnsibleError(f"TFOUT_BINARY names {chosen}, which is not a program")
    if os.path.exists(_bundled_binary()):
        raise AnsibleError(f"{_bundled_binary()} cannot be run: it lacks its execute bit, or its disk is noexec")
    raise AnsibleError("the tfout binary was not found: put it on PATH, set TFOUT_BINARY, or run `tfout install` again")


def plain(value: object) -> object:
    """Turns Ansible's lazy containers, vault values and dates into what JSON can hold."""
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in value}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, (bool, int, float)):
        return value
    return str(value)


def encode(arguments: Mapping[str, object]) -> bytes:
    return json.dumps(plain({**arguments, "_ansible_version": ansible_version}), sort_keys=True).encode()


def earlier_loads(records: list[Any]) -> dict[str, object]:
    """Returns the argument from which the binary tells whether a load is another environment of an earlier one."""
    return {"_loads": {"key": _LOADS_KEY, "records": records}}


class Caller:
    """Asks the binary, and decrypts for it whatever a config file has under Ansible Vault."""

    def __init__(self, loader: Any, directory: str | None = None, environment: Mapping[str, str] | None = None) -> None:
        self._loader = loader
        self._directory = directory
        self._environment = environment or {}
        # By ciphertext. None stands for one that no password opens, which matters only if the binary needs it.
        self.decrypted: dict[str, str | None] = {}

    def ask(self, kind: str, arguments: Mapping[str, object]) -> bytes:
        while True:
            request = encode({**arguments, "_vault": self.decrypted})
            reply = _run(kind, request, self._directory, self._environment)
            if not reply.startswith(b'{"decrypt":'):
                return reply

            for ciphertext in json.loads(reply)["decrypt"]:
                try:
                    self.decrypted[ciphertext] = str(self.vaulted(ciphertext))
                except AnsibleError:
                    self.decrypted[ciphertext] = None

    def vaulted(self, ciphertext: str) -> object:
        """Returns the value that Ansible would make of a ciphertext in one of its own files."""
        return self._loader.load("!vault " + json.dumps(ciphertext))


def _run(kind: str, request: bytes, directory: str | None, environment: Mapping[str, str]) -> bytes:
    """Returns the binary's reply. The request goes on stdin, since anyone can read a command line."""
    binary = find_binary()
    try:
        process = subprocess.Popen(
            [binary, "plugin", kind, PROTOCOL],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=directory,
            env={**os.environ, **environment},
        )
    except OSError as error:
        raise AnsibleError(f"cannot run {binary}: {error.strerror}") from None

    with process:
        reply = _converse(process, request)
    if not (reply.startswith(b"{") and reply.endswith(b"}\n")):
        # Its output is not quoted, since half a reply may hold secrets.
        raise AnsibleError(f"{binary} gave no reply (exit status {process.returncode}): {_likely_cause()}")
    return reply


def _converse(process: Any, request: bytes) -> bytes:
    """Returns the line that is the reply. Those before it say whose lock the binary is waiting for."""
    with contextlib.suppress(BrokenPipeError), process.stdin:
        process.stdin.write(request)

    line: bytes = process.stdout.readline()
    while line.startswith(b'{"waiting":'):
        # From ansible-core 2.19, a task's warnings are held back until it ends.
        Display().display("tfout: " + json.loads(line)["waiting"], color=constants.COLOR_WARN, stderr=True)
        line = process.stdout.readline()
    return line


def _likely_cause() -> str:
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY and address_space < _ADDRESS_SPACE_NEEDED:
        return (
            f"`ulimit -v` is {address_space >> 10}, and a Go program reserves more address space than that to start;"
            f" raise it to {_ADDRESS_SPACE_NEEDED >> 10}"
        )
    return "it was killed, or does not match these plugins; run `tfout install` again"


def receive(reply: bytes) -> dict[str, Any]:
    """Returns a reply's contents, or raises the failure that it reports. Its warnings and secrets go to Ansible."""
    return accept(json.loads(reply))


def accept(contents: dict[str, Any]) -> dict[str, Any]:
    """Does the same for a reply that is already parsed."""
    if contents.get("failed"):
        raise AnsibleError(contents["msg"])

    for secret in contents.pop("secrets", []):
        if register_secret:
            register_secret(secret)

    # Not left in a task's result, since hiding that would hide them too.
    for warning in contents.pop("warnings", []):
        Display().warning(warning)
    return contents


def look_up(kind: str, terms: list[object], options: Mapping[str, object], loader: Any) -> list[object]:
    reply = Caller(loader, loader.get_basedir()).ask(kind, {**options, "_terms": terms})
    values: list[object] = literal(receive(reply)["values"])
    return values


def literal(value: object) -> Any:
    """Keeps the strings in a value as text: not evaluated as templates, and not turned into lists."""
    if not TRUSTS_BY_DEFAULT:
        return value
    from ansible.utils.unsafe_proxy import NativeJinjaUnsafeText

    def mark(part: object) -> object:
        if isinstance(part, dict):
            return {mark(key): mark(member) for key, member in part.items()}
        if isinstance(part, list):
            return [mark(item) for item in part]
        return NativeJinjaUnsafeText(part) if isinstance(part, str) else part

    return mark(value)


def trusted(text: str) -> Any:
    """Lets Ansible evaluate a string, as it would one from an inventory file."""
    if TRUSTS_BY_DEFAULT:
        return text
    from ansible.template import trust_as_template

    return trust_as_template(text)
