package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// This file makes the inventory script's failure stop Ansible.

// brokenInventory has a group among its own descendants. Ansible swallows a script's exit status, and carries on with
// the hosts that it has from elsewhere. It fails on this loop, though, and shows the script's stderr.
const brokenInventory = `{"_meta":{"hostvars":{}},"tfout_failed":{"children":["all"]}}` + "\n"

// errLeftToPlugin is a failure after which Ansible must go on, since it then offers the same file to the inventory
// plugin.
var errLeftToPlugin = errors.New("left to the plugin")

// refuseAsScript is for a config file with keys that only the plugin can apply.
func refuseAsScript(c config.Config) error {
	err := fault.Hint(c.NeedsPlugin,
		"run `tfout install`, and give Ansible a .yml file that has `plugin: "+config.InventoryPlugin+"`")

	text, _ := fileio.ReadText(c.File)
	info, statErr := os.Stat(c.File)
	isScript := statErr == nil && info.Mode()&0o100 != 0 && bytes.HasPrefix(text, []byte("#!"))
	if isScript && c.FileNamesPlugin && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(c.File)) {
		return fault.Mark(errLeftToPlugin, err)
	}
	return err
}

// isAnsiblesScript is true if Ansible ran this call for its inventory, perhaps through a wrapper. A task or a lookup
// that runs tfout must still see the exit status.
func isAnsiblesScript(args []string) bool {
	stderr, err := os.Stderr.Stat()
	if !slices.Contains(args, "--list") || err != nil || stderr.Mode()&os.ModeNamedPipe == 0 {
		return false
	}

	caller := describeProcess(os.Getppid())
	for len(caller.args) > 0 && caller.args[len(caller.args)-1] == "--list" && !caller.isAnsible() {
		caller = describeProcess(caller.parent)
	}

	// Tasks run in workers, which are forks of the process that reads the inventory.
	return caller.isAnsible() && !slices.Equal(caller.args, describeProcess(caller.parent).args)
}

// process is another process. The zero value is one that cannot be seen.
type process struct {
	args   []string
	parent int
}

// isAnsible also looks past an interpreter and its flags.
func (p process) isAnsible() bool {
	programs := []string{"ansible", "ansible-playbook", "ansible-inventory", "ansible-console"}
	for i, arg := range p.args {
		// Nix renames a program to .NAME-wrapped.
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(arg), "."), "-wrapped")
		isInterpreter := i == 0 && strings.HasPrefix(strings.ToLower(name), "python")
		if !isInterpreter && !strings.HasPrefix(arg, "-") {
			return slices.Contains(programs, name)
		}
	}
	return false
}
