// Package reach says how ssh gets to each host of an inventory: through which jump host or tunnel, and which host key
// it accepts there. Find makes the routes, and they are then written as Ansible's variables or as an ssh config file.
//
// Text from a state enters shell commands here, so each value is held to a strict pattern first.
package reach

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

// Host is one host of an inventory, and how the user wants it reached.
type Host struct {
	// Name is its name in the inventory. A jump host is asked for by OwnName, from before any renaming, or by Origin.
	Name, OwnName, Origin string
	State                 *estate.State
	// Set has its rule's `set`, which is the user's own word and not the state's.
	Set map[string]hostrule.Constant

	// Jump is as the user wrote it. Without one, Via may lead to Target.
	Jump   string
	Via    estate.Via
	Target Target

	// Key is the public host key to accept alone. Without one, Machine may be the identity to keep its key under.
	Key, Machine string
}

// NeedsRoute is false for a host that ssh reaches as it would with no help.
func (h Host) NeedsRoute() bool { return h.Jump+h.Via.Type+h.Key+h.Machine != "" }

func (h Host) String() string { return h.Origin + " in " + h.State.Location }

// Route is the way to one host.
type Route struct {
	// Through is the jump host or the kind of tunnel, if there is one.
	Through string

	jump    *Host
	outside *login
	// options are ssh's, each as KEYWORD=VALUE, apart from that for a jump host.
	options []string
	// id tells the route from any other to the same address.
	id string
}

// Routes has the hosts that need one, by name.
type Routes map[string]*Route

// Find checks what each host asks for, and returns the routes.
func Find(inventory ansible.Inventory, hosts []Host) (Routes, error) {
	s, jumps, routes := newSettings(inventory), newJumpFinder(hosts), Routes{}
	for _, h := range hosts {
		if !h.NeedsRoute() {
			continue
		}

		route, err := newRoute(h, s, jumps)
		if err != nil {
			return nil, err
		}
		if route != nil {
			routes[h.Name] = route
		}
	}

	for _, h := range hosts {
		if route := routes[h.Name]; route != nil {
			steps, err := routes.describe(h, s)
			if err != nil {
				return nil, err
			}
			route.id = digest(steps)
		}
	}
	return routes, nil
}

// newRoute returns nil for a host whose connection plugin has its own way in.
func newRoute(h Host, s settings, jumps jumpFinder) (route *Route, err error) {
	plugin := s.plugin(h.Name)
	goesToAddress := slices.Contains(
		[]string{"winrm", "psrp", "paramiko", "paramiko_ssh", "libssh", "network_cli"}, plugin)
	switch {
	case goesToAddress && h.Via.Type+h.Key != "":
		return nil, fault.Hint(fmt.Errorf("host %q connects with %s, which heeds neither via nor host_key", h.Name, plugin),
			"give it a rule with `via: null` and no `host_key`")
	case plugin != "ssh" && h.Jump == "":
		return nil, nil
	}

	route = &Route{}
	route.options, err = keyOptions(h)
	switch {
	case err != nil:
	case h.Jump != "":
		route.Through = h.Jump
		route.jump, route.outside, err = jumps.find(h.Jump, h.State)
		if route.jump != nil {
			route.Through = route.jump.Name
		}
		if variable := commandFromState(h, s); route.outside != nil && variable != "" {
			// Such a hop has no variables of its own, so it takes this host's into a shell.
			err = fault.Hint(fmt.Errorf("host %q gets %s from its state, which may not enter the command for an outside "+
				"jump host", h.Name, variable), "give that variable under `set`")
		}
	case h.Via.Type != "":
		var command string
		command, err = tunnelCommand(h)
		route.Through, route.options = h.Via.Type, append(route.options, "ProxyCommand="+command)
	}
	return route, err
}

// describe checks each step from a host back to the controller, and returns text that is unique to those steps.
func (r Routes) describe(h Host, s settings) (string, error) {
	// The host's own address is part of the hop's command too.
	address, err := s.address(h.Name)
	if err != nil {
		return "", err
	}

	steps, seen := []string{h.Name, address}, []string{h.Name}
	for route := r[h.Name]; route != nil; route = r[route.jump.Name] {
		steps = append(append(steps, route.Through), route.options...)
		if route.jump == nil {
			break
		}

		if slices.Contains(seen, route.jump.Name) {
			return "", fault.Hint(
				fault.Usage("the jump hosts go in a circle: %s", strings.Join(append(seen, route.jump.Name), ", ")),
				"put `jump: null` on the rule or the state of the one that is reached directly")
		}
		at, err := s.login(route.jump.Name)
		if err != nil {
			return "", err
		}
		steps, seen = append(steps, fmt.Sprint(at), route.jump.State.Location), append(seen, route.jump.Name)
	}
	return strings.Join(steps, "\n"), nil
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }
