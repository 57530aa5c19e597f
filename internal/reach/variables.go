package reach

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file writes the routes as Ansible's variables.
//
// The "extra" arguments of ssh, scp and sftp carry a route, which leaves ansible_ssh_common_args to the user. They are
// variables of a group, so group_vars and host_vars both beat them. Each host's control path then notices, and fails
// that host before ssh starts. No template has any text from a state in it.

// Group holds the hosts that have a route.
const Group = "tfout_routed"

const (
	// varJump names the host that a host is behind. That host's varHop is the option for going through it. Ansible
	// evaluates it with the jump host's own variables, so the hop has the user, key and checks that a task on it would.
	varJump = "tfout_jump"
	varHop  = "tfout_hop"

	varControlPath = "ansible_control_path"
)

var (
	//go:embed hop.j2
	hopTemplate string
	//go:embed outside.j2
	outsideTemplate string
	//go:embed guard.j2
	guardTemplate string
)

var programs = []string{"ssh", "scp", "sftp"}

func oneLine(template string) json.RawMessage {
	return jsonvalue.Quote(strings.Join(strings.Fields(template), " "))
}

func extraArguments(program string) string { return "ansible_" + program + "_extra_args" }

func groupTemplates() ansible.Vars {
	const setting = `{{ ansible_%[1]s | default(lookup('config', '%[1]s', plugin_type='connection', plugin_name='ssh')) }}`
	templates := ansible.Vars{
		"tfout_route": oneLine(`{{ tfout_ssh_options | default('') }}
			{% if tfout_jump_login is defined %}{{ tfout_outside_hop }}
			{%- elif tfout_jump is defined %}{{ hostvars[tfout_jump].tfout_hop }}{% endif %}`),
		"tfout_outside_hop":    oneLine(outsideTemplate),
		"tfout_control_path":   oneLine(guardTemplate),
		"tfout_users_ssh_args": oneLine(fmt.Sprintf(setting, "ssh_args") + " " + fmt.Sprintf(setting, "ssh_common_args")),
	}

	// Without ControlPersist, Ansible gives ssh no control path, and one from ~/.ssh/config would be shared.
	const extra = `{{ tfout_own_%s_extra_args | default('') }} {{ tfout_route }}
		{{ '' if 'controlpersist' in tfout_users_ssh_args | lower else '-o ControlPath=none' }}`
	for _, program := range programs {
		templates[extraArguments(program)] = oneLine(fmt.Sprintf(extra, program))
	}
	return templates
}

// AddTo returns the inventory with the variables that lead along each route.
func (r Routes) AddTo(inventory ansible.Inventory) ansible.Inventory {
	if len(r) == 0 {
		return inventory
	}

	s, shared := newSettings(inventory), groupTemplates()
	routed := ansible.Inventory{
		Hosts: maps.Clone(inventory.Hosts), Groups: maps.Clone(inventory.Groups),
		Templates: make(map[string]ansible.Vars, len(r)), GroupTemplates: map[string]ansible.Vars{Group: shared},
	}
	maps.Copy(routed.Templates, inventory.Templates)
	routed.Groups[Group] = &ansible.Group{Hosts: slices.Collect(maps.Keys(r)), Vars: ansible.Vars{}}

	jumps := map[*Host]bool{}
	for name, route := range r {
		routed.Hosts[name], routed.Templates[name] = route.variables(name, s, shared)
		if route.jump != nil {
			jumps[route.jump] = true
		}
	}

	for jump := range jumps {
		templates := ansible.Vars{varHop: hopThrough(*jump, s)}
		maps.Copy(templates, routed.Templates[jump.Name])
		routed.Templates[jump.Name] = templates
	}
	return routed
}

var useGuard = jsonvalue.Quote("{{ tfout_control_path }}")

func (r *Route) variables(name string, s settings, shared ansible.Vars) (vars, templates ansible.Vars) {
	vars, templates = maps.Clone(s.inventory.Hosts[name]), ansible.Vars{}
	maps.Copy(templates, s.inventory.Templates[name])

	// Ansible's own control path comes from the address, which a host on another network may have too.
	vars["tfout_route_id"] = jsonvalue.Quote(r.id)
	if len(r.options) > 0 {
		vars["tfout_ssh_options"] = jsonvalue.Quote(asArguments(r.options))
	}
	if r.jump != nil || r.outside != nil {
		vars[varJump] = jsonvalue.Quote(r.Through)
	}
	if r.outside != nil {
		vars["tfout_jump_login"] = jsonvalue.Quote(r.outside.arguments())
	}

	// What the state or `set` gives the host is kept under another name, and the templates take it from there.
	keep := func(variable string) (hadOwn bool) {
		kept := "tfout_own_" + strings.TrimPrefix(variable, "ansible_")
		if own := s.of(name, variable); own != nil {
			vars[kept] = own
		} else if templates[variable] != nil {
			templates[kept] = templates[variable]
		}
		delete(vars, variable)
		return vars[kept] != nil || templates[kept] != nil
	}
	for _, program := range programs {
		if variable := extraArguments(program); keep(variable) {
			templates[variable] = shared[variable]
		}
	}
	keep(varControlPath)
	templates[varControlPath] = useGuard
	return vars, templates
}

func asArguments(options []string) string {
	words := make([]string, len(options))
	for i, option := range options {
		words[i] = "-o '" + strings.ReplaceAll(option, "'", `'"'"'`) + "'"
	}
	return strings.Join(words, " ")
}

func (l login) arguments() (text string) {
	if l.user != "" {
		text += "-l " + l.user + " "
	}
	if l.port != "" {
		text += "-p " + l.port + " "
	}
	return text + "-- " + l.address
}

// hopThrough returns the template for one jump host. The hop's command is run by a shell, so SSH arguments that a
// state gave that host stay out of it.
func hopThrough(jump Host, s settings) json.RawMessage {
	return oneLine(fmt.Sprintf("{%% set own_arguments = %t -%%} %s", commandFromState(jump, s) == "", hopTemplate))
}

// commandFromState names a variable that would be part of a hop's command, and that the host has from a state.
func commandFromState(h Host, s settings) string {
	for _, variable := range []string{"ansible_ssh_executable", "ansible_ssh_args", "ansible_ssh_common_args"} {
		if h.Set[variable].JSON == nil && s.of(h.Name, variable) != nil {
			return variable
		}
	}
	return ""
}
