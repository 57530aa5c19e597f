"""Written by `tfout install --short-name`. Run that again to update it; do not edit.

The code is in the folder .tfout beside this file. It is hidden so that Ansible does not search it for plugins.
"""

import importlib
import os
import sys
import types

_package = types.ModuleType("tfout_short_name")
_package.__path__ = [os.path.join(os.path.dirname(__file__), ".tfout")]
sys.modules.setdefault(_package.__name__, _package)

ActionModule = importlib.import_module(_package.__name__ + ".action.load_terraform_vars").ActionModule
