package format

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// InventoryYAML returns a static inventory, for Ansible's own yaml plugin.
func InventoryYAML(inventory ansible.Inventory) ([]byte, error) {
	if err := cmp.Or(checkStaticNames(inventory), inventory.CheckNames()); err != nil {
		return nil, err
	}

	// Groups go under all, where none can be taken for the key `plugin`.
	children, allVars := map[string]json.RawMessage{}, []byte("{}")
	for _, name := range slices.Sorted(maps.Keys(inventory.Groups)) {
		group := inventory.Groups[name]
		vars, err := inventory.GroupJSON(name)
		if err != nil {
			return nil, err
		}

		if name == "all" {
			allVars = vars
		} else {
			children[name] = staticGroup(group, vars)
		}
	}

	hosts := make(map[string]json.RawMessage, len(inventory.Hosts))
	for _, name := range slices.Sorted(maps.Keys(inventory.Hosts)) {
		var err error
		hosts[name], err = inventory.HostJSON(name)
		if err != nil {
			return nil, fmt.Errorf("host %s: %w", name, err)
		}
	}

	all := jsonvalue.Object(map[string]json.RawMessage{
		"children": jsonvalue.Object(children), "hosts": jsonvalue.Object(hosts), "vars": allVars,
	})
	return toYAML(jsonvalue.Object(map[string]json.RawMessage{"all": all}), unsafeKey), nil
}

func staticGroup(group *ansible.Group, vars []byte) json.RawMessage {
	static := map[string]json.RawMessage{"hosts": namesAsKeys(group.Hosts)}
	if len(group.Children) > 0 {
		static["children"] = namesAsKeys(group.Children)
	}
	if string(vars) != "{}" {
		static["vars"] = vars
	}
	return jsonvalue.Object(static)
}

func namesAsKeys(names []string) json.RawMessage {
	keys, empty := make(map[string]json.RawMessage, len(names)), json.RawMessage("{}")
	for _, name := range names {
		keys[name] = empty
	}
	return jsonvalue.Object(keys)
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
