package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// settings finds a host's ansible_ variables, with those of its groups, and checks what goes into an SSH command.
type settings struct {
	inventory ansible.Inventory
	inherited map[string]ansible.Vars
}

// newSettings follows Ansible: a deeper group wins, then one of a higher priority, and then the one whose name sorts
// later.
func newSettings(inventory ansible.Inventory) settings {
	depths := groupDepths(inventory)
	priority := func(name string) int {
		given, err := strconv.Atoi(jsonvalue.Text(inventory.Groups[name].Vars[varPriority]))
		if err != nil {
			return 1
		}
		return given
	}
	names := slices.SortedFunc(maps.Keys(inventory.Groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(depths[a], depths[b]), cmp.Compare(priority(a), priority(b)), cmp.Compare(a, b))
	})

	s := settings{inventory, map[string]ansible.Vars{}}
	for _, name := range names {
		vars := maps.Clone(inventory.Groups[name].Vars)
		maps.DeleteFunc(vars, func(variable string, _ json.RawMessage) bool { return !isAnsibleSetting(variable) })
		if len(vars) == 0 {
			continue
		}

		for member := range membersOf(inventory, name) {
			if s.inherited[member] == nil {
				s.inherited[member] = ansible.Vars{}
			}
			maps.Copy(s.inherited[member], vars)
		}
	}
	return s
}

// groupDepths relies on checkCycles.
func groupDepths(inventory ansible.Inventory) map[string]int {
	depths := map[string]int{}
	var descend func(name string, depth int)
	descend = func(name string, depth int) {
		if name != groupAll && depth > depths[name] {
			depths[name] = depth
			for _, child := range inventory.Groups[name].Children {
				descend(child, depth+1)
			}
		}
	}

	for name := range inventory.Groups {
		descend(name, 1)
	}
	return depths
}

// of returns the first of the variables that the host has, or nil.
func (s settings) of(host string, variables ...string) json.RawMessage {
	for _, variable := range variables {
		for _, vars := range []ansible.Vars{s.inventory.Hosts[host], s.inherited[host]} {
			if value := vars[variable]; value != nil && string(value) != "null" {
				return value
			}
		}
	}
	return nil
}

func (s settings) text(host string, variables ...string) string {
	return jsonvalue.Text(s.of(host, variables...))
}

// Connection is how ssh reaches a host. Name, Address, User and Port are safe as words in a command or a config file.
type Connection struct {
	Name, Address, User, Port string
	KeyFile                   string
	// Jump is the Name of the host that it is behind. RouteID then tells its network from others.
	Jump, RouteID string
}

var (
	sshHost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_][\pL\d_.:-]*$`) })
	sshUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_][\pL\d_.@-]*$`) })
)

func isSSHHost(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == "" || sshHost().MatchString(text)
}

func (s settings) address(host string) (string, error) {
	address := cmp.Or(s.text(host, "ansible_ssh_host", varAddress), host)
	if !isSSHHost(address) {
		return "", unsafeForSSH(host, "address")
	}
	return address, nil
}

func (s settings) connection(host string) (Connection, error) {
	address, err := s.address(host)
	c := Connection{
		Name: host, Address: address,
		User: s.text(host, "ansible_ssh_user", "ansible_user"), Port: s.text(host, "ansible_ssh_port", "ansible_port"),
		KeyFile: s.text(host, "ansible_ssh_private_key_file", "ansible_private_key_file"), Jump: s.text(host, varJump),
	}

	_, portErr := strconv.ParseUint(c.Port, 10, 16)
	switch {
	case c.User != "" && !sshUser().MatchString(c.User):
		return c, unsafeForSSH(host, "user")
	case c.Port != "" && portErr != nil:
		return c, unsafeForSSH(host, "port")
	}
	return c, err
}

func unsafeForSSH(host, what string) error {
	return fault.Hint(fmt.Errorf("the %s of host %q has characters that ssh or a shell could take for more", what, host),
		"correct it in Terraform, or give another under `set` in the config file's rule")
}

// Connections lists the hosts that Ansible would reach over SSH.
func (r Result) Connections() (connections []Connection, err error) {
	s := newSettings(r.Inventory)
	for _, name := range slices.Sorted(maps.Keys(r.Inventory.Hosts)) {
		plugin := s.text(name, "ansible_connection")
		if plugin != "" && plugin != "smart" && !strings.Contains(plugin, "ssh") && !strings.Contains(plugin, "paramiko") {
			continue
		}

		c, err := s.connection(name)
		switch {
		case err != nil:
			return nil, err
		case !isSSHHost(name):
			return nil, unsafeForSSH(name, "name")
		case c.Jump != "" && (!isSSHHost(c.Jump) || strings.Contains(c.Jump, ":")):
			return nil, unsafeForSSH(c.Jump, "name")
		case strings.ContainsAny(c.KeyFile, "\"\\$\r\n\x00"):
			return nil, unsafeForSSH(name, "key file")
		}

		if c.Jump != "" {
			c.RouteID = routeID(s.text(name, varControlPath) + name)
		}
		connections = append(connections, c)
	}
	return connections, nil
}
