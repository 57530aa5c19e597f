package testkit

import (
	"fmt"
	"strings"
)

// Inventory is what an inventory script prints, decoded.
type Inventory Object

// Hosts returns each host's variables.
func (i Inventory) Hosts() Object { return i["_meta"].(Object)["hostvars"].(Object) }

// Host returns one host's variables, or nil.
func (i Inventory) Host(name string) Object {
	vars, _ := i.Hosts()[name].(Object)
	return vars
}

// AllVars returns the variables of the group all.
func (i Inventory) AllVars() Object { return i["all"].(Object)["vars"].(Object) }

// Addresses returns each host's ansible_host.
func (i Inventory) Addresses() Object {
	addresses := Object{}
	for name := range i.Hosts() {
		addresses[name] = i.Host(name)["ansible_host"]
	}
	return addresses
}

// Group returns a group's hosts, with spaces between them.
func (i Inventory) Group(name string) string {
	group, _ := i[name].(Object)
	return strings.Trim(fmt.Sprint(group["hosts"]), "[]")
}
