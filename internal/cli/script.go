package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file makes the inventory script's failure stop Ansible.

// brokenInventory has a group among its own descendants. Ansible swallows a script's exit status, and carries on with the
// hosts that it has from elsewhere. It fails on this loop, though, and shows the script's stderr.
const brokenInventory = `{"_meta":{"hostvars":{}},"tfout_failed":{"children":["all"]}}` + "\n"

// isAnsiblesScript is true if Ansible ran this call for its inventory, perhaps through a wrapper. A task or a lookup that
// runs tfout must still see the exit status.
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
