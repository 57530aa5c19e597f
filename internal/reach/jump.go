package reach

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// This file finds the host that `jump` means.

type jumpFinder struct {
	hosts  []Host
	byName map[string][]*Host
}

func newJumpFinder(hosts []Host) jumpFinder {
	f := jumpFinder{hosts, map[string][]*Host{}}
	for i := range hosts {
		if hosts[i].Jump != "" {
			f.byName[hosts[i].Jump] = nil
		}
	}

	for i := range hosts {
		for _, name := range slices.Compact([]string{hosts[i].OwnName, hosts[i].Origin}) {
			if known, isWanted := f.byName[name]; isWanted {
				f.byName[name] = append(known, &hosts[i])
			}
		}
	}
	return f
}

// find looks in the state, then in its group, then in the states that have no group. It never looks in another group,
// whose network is another. A name that no host has may be of a machine outside the inventory.
func (f jumpFinder) find(name string, state *estate.State) (inside *Host, outside *login, err error) {
	for _, isNear := range []func(*estate.State) bool{
		func(other *estate.State) bool { return other == state },
		func(other *estate.State) bool { return other.Group == state.Group },
		func(other *estate.State) bool { return other.Group == "" },
	} {
		for _, h := range f.byName[name] {
			if isNear(h.State) && inside != nil {
				return nil, nil, fault.Hint(fmt.Errorf("the jump host %q could be %s or %s", name, inside, h),
					"give `jump` the address of one resource, or give the states a `group`")
			}
			if isNear(h.State) {
				inside = h
			}
		}
		if inside != nil {
			return inside, nil, nil
		}
	}

	if len(f.byName[name]) == 0 && looksOutside(name) {
		outside, err = parseOutside(name)
		return nil, outside, err
	}
	return nil, nil, f.missing(name, state)
}

func (f jumpFinder) missing(name string, state *estate.State) error {
	var names []string
	for _, h := range f.hosts {
		if h.State.Group == state.Group || h.State.Group == "" {
			names = append(names, h.OwnName)
		}
	}

	place := "this inventory"
	if state.Group != "" {
		place = "group " + state.Group
	}
	return fault.Hint(fault.New(outputs.ErrNoOutput, "the jump host %q is not a host of %s", name, place),
		fault.Suggest(name, names)+" (one outside it needs a user, a port or a domain)")
}

// looksOutside is false for a bare word or a reference, which is more likely a slip for a host of the inventory.
func looksOutside(name string) bool {
	isReference := ref.LooksLikeAddress(name) || strings.HasPrefix(name, "output.")
	return strings.Contains(name, "@") || strings.ContainsAny(name, ".:") && !isReference
}

// parseOutside reads [USER@]HOST[:PORT].
func parseOutside(text string) (*login, error) {
	l := &login{address: text}
	at := strings.LastIndex(text, "@")
	if at >= 0 {
		l.user, l.address = text[:at], text[at+1:]
	}

	var portErr error
	if address, port, err := net.SplitHostPort(l.address); err == nil {
		l.address, l.port = address, port
		_, portErr = strconv.ParseUint(port, 10, 16)
	}
	l.address = strings.Trim(l.address, "[]")

	if !isSSHHost(l.address) || at >= 0 && !sshUser().MatchString(l.user) || portErr != nil {
		// It is not quoted, since USER:PASSWORD@HOST is a likely mistake.
		return nil, fault.Usage("a jump host outside the inventory is written USER@HOST:PORT, with no other characters")
	}
	return l, nil
}

// proxyJump spells the login as ssh's option does.
func (l login) proxyJump() string {
	text := l.address
	if strings.Contains(text, ":") {
		text = "[" + text + "]"
	}
	if l.user != "" {
		text = l.user + "@" + text
	}
	return strings.TrimSuffix(text+":"+l.port, ":")
}
