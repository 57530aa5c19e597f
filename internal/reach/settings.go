package reach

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
		given, err := strconv.Atoi(jsonvalue.Text(inventory.Groups[name].Vars["ansible_group_priority"]))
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
		maps.DeleteFunc(vars, func(key string, _ json.RawMessage) bool { return !strings.HasPrefix(key, "ansible_") })
		if len(vars) == 0 {
			continue
		}

		for member := range inventory.Members(name) {
			if s.inherited[member] == nil {
				s.inherited[member] = ansible.Vars{}
			}
			maps.Copy(s.inherited[member], vars)
		}
	}
	return s
}

// groupDepths relies on there being no cycle.
func groupDepths(inventory ansible.Inventory) map[string]int {
	depths := map[string]int{}
	var descend func(name string, depth int)
	descend = func(name string, depth int) {
		if name != "all" && depth > depths[name] {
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

// isTemplate is true if the user's own Jinja gives the host one of the variables, so that only Ansible knows its value.
func (s settings) isTemplate(host string, variables ...string) bool {
	return slices.ContainsFunc(variables, func(name string) bool { return s.inventory.Templates[host][name] != nil })
}

// of returns the first of the variables that the host has, or nil.
func (s settings) of(host string, variables ...string) json.RawMessage {
	for _, variable := range variables {
		if s.isTemplate(host, variable) {
			return nil
		}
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

// plugin is the name of the host's connection plugin, without its collection.
func (s settings) plugin(host string) string {
	name := s.text(host, "ansible_connection")
	if name == "" || name == "smart" {
		return "ssh"
	}
	return name[strings.LastIndex(name, ".")+1:]
}

// login is where ssh goes. Address, user and port are safe as words in a command or a config file.
type login struct{ address, user, port, keyFile string }

// The variables that say so, the strongest first.
var (
	addressVariables = []string{"ansible_ssh_host", "ansible_host"}
	userVariables    = []string{"ansible_ssh_user", "ansible_user"}
	portVariables    = []string{"ansible_ssh_port", "ansible_port"}
	keyFileVariables = []string{"ansible_ssh_private_key_file", "ansible_private_key_file"}
)

var (
	sshHost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_][\pL\d_.:-]*$`) })
	sshUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_][\pL\d_.@-]*$`) })
)

func isSSHHost(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == "" || sshHost().MatchString(text)
}

func (s settings) address(host string) (string, error) {
	address := cmp.Or(s.text(host, addressVariables...), host)
	if !isSSHHost(address) {
		return "", unsafeForSSH(host, "address")
	}
	return address, nil
}

func (s settings) login(host string) (login, error) {
	address, err := s.address(host)
	l := login{address, s.text(host, userVariables...), s.text(host, portVariables...), s.text(host, keyFileVariables...)}

	_, portErr := strconv.ParseUint(l.port, 10, 16)
	switch {
	case l.user != "" && !sshUser().MatchString(l.user):
		return l, unsafeForSSH(host, "user")
	case l.port != "" && portErr != nil:
		return l, unsafeForSSH(host, "port")
	}
	return l, err
}

func unsafeForSSH(host, what string) error {
	return fault.Hint(fmt.Errorf("the %s of host %q has characters that ssh or a shell could take for more", what, host),
		"correct it in Terraform, or give another under `set` in the config file's rule")
}
