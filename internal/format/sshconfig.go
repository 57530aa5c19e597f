package format

import (
	"fmt"
	"strings"
)

// SSHHost is one host of an ssh_config. Its fields must have been checked, since the file has no way to quote them.
type SSHHost struct {
	Name, Address, User, Port string
	KeyFile                   string
	Jump, RouteID             string
}

// SSHConfig returns a file for `ssh -F`, or for an Include. It says nothing of host keys, so ssh checks them as usual.
func SSHConfig(hosts []SSHHost) []byte {
	var file []byte
	option := func(name, value string) {
		if value != "" {
			file = fmt.Appendf(file, "  %s %s\n", name, value)
		}
	}

	for i, host := range hosts {
		if i > 0 {
			file = append(file, '\n')
		}
		file = fmt.Appendf(file, "Host %s\n", host.Name)
		option("HostName", host.Address)
		option("User", host.User)
		option("Port", host.Port)

		if host.KeyFile != "" {
			option("IdentityFile", `"`+strings.ReplaceAll(host.KeyFile, "%", "%%")+`"`)
		}
		if host.Jump != "" {
			option("ProxyJump", host.Jump)
			// Where connections are shared, a host with this address on another network must not get this one's.
			option("ControlPath", "~/.ssh/tfout-"+host.RouteID+"-%p-%r")
		}
	}
	return file
}
