package inventory

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

//go:embed machines.yml
var machineTable []byte

// defaultTypes become hosts without a rule. The list is frozen, so that an upgrade never widens `hosts: all`; a type
// that is added to machines.yml later needs a rule.
var defaultTypes = []string{
	"aws_instance", "azurerm_linux_virtual_machine", "azurerm_virtual_machine", "azurerm_windows_virtual_machine", "digitalocean_droplet",
	"google_compute_instance", "hcloud_server", "libvirt_domain", "openstack_compute_instance_v2", "proxmox_lxc",
	"proxmox_virtual_environment_container", "proxmox_virtual_environment_vm", "proxmox_vm_qemu", "vsphere_virtual_machine",
}

// knownTypes is parsed on first use, which keeps it out of every other command's start-up.
var knownTypes = sync.OnceValue(func() map[string]Rule {
	table, err := document.Parse(machineTable, "machines.yml")
	if err != nil {
		panic(err)
	}
	rows, err := ParseRules(table)
	if err != nil {
		panic(err)
	}
	types := map[string]Rule{}
	for _, row := range rows {
		types[row.resources] = row
	}
	return types
})

// machineType is a rule applied to one resource type: the user's fields over the table's.
type machineType struct {
	rule   *Rule
	fields fields
	joins  []*join
}

func (r *Rule) matches(resourceType string) bool {
	if r.resources == "" {
		return false
	}
	matched, _ := path.Match(r.resources, resourceType)
	return matched
}

// forType returns nil if the rule cannot make a machine of that type. A glob takes an unknown type only when the rule
// says where the address is.
func (r *Rule) forType(resourceType string) *machineType {
	row, known := knownTypes()[resourceType]
	if !r.matches(resourceType) || !known && !r.hasAddress() || isProviderType(resourceType) {
		return nil
	}
	merged := fields{fieldID: {{{Key: "id"}}}}
	maps.Copy(merged, row.fields)
	maps.Copy(merged, r.fields)
	return &machineType{rule: r, fields: merged, joins: slices.Concat(r.joins, row.joins)}
}

func (r *Rule) hasAddress() bool {
	return r.joins != nil || slices.ContainsFunc([]string{fieldAddress, fieldPublicIP, fieldPrivateIP, fieldIPv6}, func(f string) bool { return r.fields[f] != nil })
}

func (r *Rule) check() error {
	_, known := knownTypes()[r.resources]
	switch {
	case isProviderType(r.resources) && (len(r.fields) > 0 || r.vars != nil || r.joins != nil):
		return fault.Usage("%s: %s resources say all of that themselves, so the rule takes only group, state and optional", r.position, r.resources)
	case r.resources == "" || known || r.hasAddress() || isProviderType(r.resources) || strings.ContainsAny(r.resources, "*?["):
		return nil
	}
	hint := "add `address:` and `name:` with the paths of those attributes"
	if nearest := fault.Nearest(r.resources, append(slices.Sorted(maps.Keys(knownTypes())), typeHost)); nearest != "" {
		hint = fmt.Sprintf("did you mean %q? If not, %s", nearest, hint)
	}
	return fault.Hint(fault.Usage("%s: %s is not a known machine type", r.position, r.resources), hint)
}

// roots adds to names the top-level attributes that paths start from.
func roots(names map[string]bool, paths ...[]jsonvalue.Path) {
	for _, list := range paths {
		for _, path := range list {
			names[path[0].Key] = true
		}
	}
}

// eachJoin visits joins and those within them.
func eachJoin(joins []*join, visit func(*join)) {
	for _, j := range joins {
		visit(j)
		eachJoin(j.joins, visit)
	}
}
