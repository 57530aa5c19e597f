"""Runs ansible-test with the checkers that are installed beside it, in place of those that it would fetch with pip."""

import sys

from ansible_test._internal import main
from ansible_test._internal.commands import sanity
from ansible_test._internal.host_configs import VirtualPythonConfig


def this_python(args, python, *rest, **options):
    return VirtualPythonConfig(version=python.version, path=sys.executable)


sanity.create_sanity_virtualenv = this_python
sanity.check_sanity_virtualenv_yaml = lambda python: True
main(["ansible-test", "sanity", "--local", "--python", "{}.{}".format(*sys.version_info), *sys.argv[1:]])
