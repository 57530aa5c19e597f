package inventory

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// This file puts hosts behind a jump host.
//
// The jump host gets a template that gives the SSH option for going through it. Ansible evaluates that with the jump
// host's own variables, so the hop has the user, key and host key checking that a task on it would. No template has
// any text from a state in it.

const (
	// varJump names the host that a host is behind, and varHop is that template.
	varJump        = "tfout_jump"
	varHop         = "tfout_hop"
	varControlPath = "ansible_control_path"
)

//go:embed hop.j2
var hopTemplate string

// wantedJump is the name that the host's rule or state gives, unless that is the host itself.
func (h host) wantedJump() string {
	wanted := *cmp.Or(h.ruleJump, &h.state.Jump)
	if wanted == "" || h.answersTo(wanted) {
		return ""
	}
	return wanted
}

func (h host) answersTo(name string) bool {
	return name == cmp.Or(h.ownName, h.name) || name == h.origin
}

// preference is the kind of address for a host whose rule does not say.
func (p Plan) preference(h host) string {
	if p.Prefer == "" && h.wantedJump() != "" {
		return "private"
	}
	return p.Prefer
}

// connect returns the inventory with the variables that lead through each jump host.
func connect(inventory ansible.Inventory, hosts []host) (ansible.Inventory, error) {
	jumps, err := findJumps(hosts)
	if err != nil || len(jumps) == 0 {
		return inventory, err
	}

	settings := newSettings(inventory)
	inventory.Hosts = maps.Clone(inventory.Hosts)
	for _, h := range hosts {
		if jumps[h.name] == nil {
			continue
		}
		route, err := describeRoute(h, jumps, settings)
		if err != nil {
			return inventory, err
		}
		inventory.Hosts[h.name], inventory.Templates[h.name] = behindJump(h.name, jumps[h.name].name, route, settings)
	}

	for _, jump := range jumps {
		if inventory.Templates[jump.name] == nil {
			inventory.Templates[jump.name] = ansible.Vars{}
		}
		if inventory.Templates[jump.name][varHop] == nil {
			inventory.Templates[jump.name][varHop] = jsonvalue.Quote(hopThrough(*jump, settings))
		}
	}
	return inventory, nil
}

// findJumps returns the jump host of each host that has one, by that host's name.
func findJumps(hosts []host) (map[string]*host, error) {
	type search struct {
		name  string
		state *estate.State
	}
	jumps, found := map[string]*host{}, map[search]*host{}

	for _, h := range hosts {
		key := search{h.wantedJump(), h.state}
		if key.name == "" {
			continue
		}
		if found[key] == nil {
			var err error
			found[key], err = findJump(hosts, key.name, h.state)
			if err != nil {
				return nil, err
			}
		}
		jumps[h.name] = found[key]
	}
	return jumps, nil
}

// findJump looks in the state, then in its group, then in the states that have no group. It never looks in another
// group, whose network is another.
func findJump(hosts []host, name string, state *estate.State) (*host, error) {
	var inState, inGroup, inNoGroup []*host
	var names []string
	for i := range hosts {
		h := &hosts[i]
		if h.state.Group != state.Group && h.state.Group != "" {
			continue
		}

		names = append(names, h.ownName)
		switch {
		case !h.answersTo(name):
		case h.state == state:
			inState = append(inState, h)
		case h.state.Group == state.Group:
			inGroup = append(inGroup, h)
		default:
			inNoGroup = append(inNoGroup, h)
		}
	}

	for _, nearest := range [][]*host{inState, inGroup, inNoGroup} {
		if len(nearest) > 1 {
			return nil, fault.Hint(fmt.Errorf("the jump host %q could be %s or %s", name, nearest[0], nearest[1]),
				"give `jump` the address of one resource, or give the states a `group`")
		}
		if len(nearest) == 1 {
			return nearest[0], nil
		}
	}

	place := "this inventory"
	if state.Group != "" {
		place = "group " + state.Group
	}
	return nil, fault.Hint(fault.New(outputs.ErrNoOutput, "the jump host %q is not a host of %s", name, place),
		fault.Suggest(name, names))
}

// describeRoute checks each step from a host back to the controller, and returns text that is unique to those steps.
func describeRoute(h host, jumps map[string]*host, settings settings) (string, error) {
	// The host's own address is part of the hop's command too.
	address, err := settings.address(h.name)
	if err != nil {
		return "", err
	}

	route, seen := []string{h.name, address}, []string{h.name}
	for jump := jumps[h.name]; jump != nil; jump = jumps[jump.name] {
		if slices.Contains(seen, jump.name) {
			return "", fault.Hint(fault.Usage("the jump hosts go in a circle: %s", strings.Join(append(seen, jump.name), ", ")),
				"put `jump: null` on the rule or the state of the one that is reached directly")
		}

		connection, err := settings.connection(jump.name)
		if err != nil {
			return "", err
		}
		route, seen = append(route, fmt.Sprint(connection), jump.state.Location), append(seen, jump.name)
	}
	return strings.Join(route, "\n"), nil
}

// behindJump uses the three "extra" settings, which leaves ansible_ssh_common_args to the user, wherever it is set.
func behindJump(name, jump, route string, settings settings) (ansible.Vars, ansible.Vars) {
	vars, templates := maps.Clone(settings.inventory.Hosts[name]), ansible.Vars{}
	maps.Copy(templates, settings.inventory.Templates[name])
	vars[varJump] = jsonvalue.Quote(jump)

	// Ansible's own path comes from the address, which a host on another network may have too.
	if settings.of(name, varControlPath) == nil {
		vars[varControlPath] = jsonvalue.Quote("%(directory)s/" + routeID(route) + "-%%p-%%r")
	}

	for _, program := range []string{"ssh", "scp", "sftp"} {
		variable := "ansible_" + program + "_extra_args"
		templates[variable] = jsonvalue.Quote("{{ hostvars[" + varJump + "]." + varHop + " }}")
		if own := settings.of(name, variable); own != nil {
			kept := "tfout_own_" + program + "_extra_args"
			vars[kept], templates[variable] = own, jsonvalue.Quote("{{ "+kept+" }} "+jsonvalue.Text(templates[variable]))
			delete(vars, variable)
		}
	}
	return vars, templates
}

func routeID(route string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(route))) }

// hopThrough returns the template for one jump host. The hop's command is run by a shell, so SSH arguments that a
// state gave that host stay out of it.
func hopThrough(jump host, settings settings) string {
	isFromState := func(variable string) bool {
		return jump.constant(variable) == nil && settings.of(jump.name, variable) != nil
	}
	trusted := !slices.ContainsFunc([]string{"ansible_ssh_executable", "ansible_ssh_args", "ansible_ssh_common_args"},
		isFromState)

	oneLine := strings.Join(strings.Fields(hopTemplate), " ")
	return fmt.Sprintf("{%% set own_arguments = %t -%%} %s", trusted, oneLine)
}
