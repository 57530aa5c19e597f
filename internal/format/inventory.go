package format

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
)

// InventoryYAML returns a static inventory, for Ansible's own yaml plugin.
func InventoryYAML(inventory ansible.Inventory) ([]byte, error) {
	if err := cmp.Or(checkStaticNames(inventory), inventory.CheckNames()); err != nil {
		return nil, err
	}

	hosts := newYAMLMap()
	for _, name := range slices.Sorted(maps.Keys(inventory.Hosts)) {
		vars, err := inventory.HostJSON(name)
		if err != nil {
			return nil, fmt.Errorf("host %s: %w", name, err)
		}
		addMember(hosts, name, yamlNode(vars, unsafeKey))
	}

	// Groups go under all, where none can be taken for the key `plugin`.
	children, allVars := newYAMLMap(), newYAMLMap()
	for _, name := range slices.Sorted(maps.Keys(inventory.Groups)) {
		group := inventory.Groups[name]
		vars, err := group.Vars.JSON()
		if err != nil {
			return nil, err
		}

		if name == "all" {
			allVars = yamlNode(vars, unsafeKey)
		} else {
			addMember(children, name, staticGroup(group, yamlNode(vars, unsafeKey)))
		}
	}

	all, root := newYAMLMap(), newYAMLMap()
	addMember(all, "children", children)
	addMember(all, "hosts", hosts)
	addMember(all, "vars", allVars)
	addMember(root, "all", all)
	return encodeYAML(root)
}

func staticGroup(group *ansible.Group, vars *yaml.Node) *yaml.Node {
	static := newYAMLMap()
	if len(group.Children) > 0 {
		addMember(static, "children", namesAsKeys(group.Children))
	}
	addMember(static, "hosts", namesAsKeys(group.Hosts))
	if len(group.Vars) > 0 {
		addMember(static, "vars", vars)
	}
	return static
}

func namesAsKeys(names []string) *yaml.Node {
	keys := newYAMLMap()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		addMember(keys, name, newYAMLMap())
	}
	return keys
}

// checkStaticNames refuses a name that a static inventory would read as HOST:PORT, or as a range such as web[1:3].
func checkStaticNames(inventory ansible.Inventory) error {
	for _, name := range slices.Sorted(maps.Keys(inventory.Hosts)) {
		if _, err := netip.ParseAddr(name); err != nil && strings.ContainsAny(name, ":[") {
			return fault.Hint(
				fmt.Errorf("in a YAML inventory, Ansible would read the host name %q as having a port or a range", name),
				"name the hosts with a map in the output, or use the inventory plugin or the script")
		}
	}
	return nil
}
