package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/secrets"
)

// ForPlay is what a play gets on top of the inventory: the secrets that an export of it must lack.
type ForPlay struct {
	// Hosts and Groups have variables by their owner's name. Each takes the place of any that the inventory has.
	Hosts, Groups map[string]ansible.Vars
	// Secrets has every secret that the play gets, released or not.
	Secrets []*estate.Value
}

// forPlay takes the outputs as a play has them, and the variables that were withheld from groups and hosts.
func forPlay(in Input, inventory ansible.Inventory, onGroups, onHosts []*estate.Value) ForPlay {
	play := ForPlay{Hosts: map[string]ansible.Vars{}, Groups: map[string]ansible.Vars{}}
	set := func(owners map[string]ansible.Vars, owner, name string, value json.RawMessage) {
		if owners[owner] == nil {
			owners[owner] = ansible.Vars{}
		}
		owners[owner][name] = value
	}

	for group, vars := range in.VarsForPlay {
		for name, value := range vars {
			if !bytes.Equal(value, in.Vars[group][name]) {
				set(play.Groups, cmp.Or(group, groupAll), name, value)
			}
		}
	}

	gate := in.Selection.Gate
	play.Secrets, _ = gate.Split(slices.DeleteFunc(slices.Clone(in.Selection.Chosen), isPublic), secrets.Used)
	_, stillWithheld := gate.Split(in.Withheld, secrets.Used)
	for _, part := range []struct {
		owners map[string]ansible.Vars
		values []*estate.Value
	}{{play.Groups, onGroups}, {play.Hosts, onHosts}} {
		allowed, refused := gate.Split(part.values, secrets.Used)
		for _, value := range allowed {
			set(part.owners, value.Host, value.Name, value.JSON)
		}
		play.Secrets, stillWithheld = append(play.Secrets, allowed...), append(stillWithheld, refused...)
	}

	if inventory.Groups[groupAll].Vars[varWithheld] != nil {
		set(play.Groups, groupAll, varWithheld, encodeNames(sortedByName(stillWithheld)))
	}
	return play
}

func isPublic(value *estate.Value) bool { return !value.IsSecret() }
