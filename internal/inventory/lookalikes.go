package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// This file guesses at what could be hosts. Its guesses are only ever shown, and never make a host.

// Lookalike is a type that tfout does not know, and whose resources look like machines.
type Lookalike struct {
	Type  string
	Count int
	// Rule is an entry for `hosts` that takes them.
	Rule string
	// isWelcome is true if the rules would take them, were the type known.
	isWelcome bool
}

var (
	machineWords = []string{
		"instance", "server", "vm", "machine", "device", "droplet", "node", "container", "guest", "vps", "lxc",
	}
	// serviceWords mark a managed service, which has an address and no login.
	serviceWords = []string{
		"db", "rds", "rdb", "sql", "mysql", "postgresql", "mongodb", "database", "redis", "cache", "memcache", "filestore",
		"dns", "vpn", "lb", "balancer", "nodebalancer", "ip", "network", "port", "pool", "group", "template", "attachment",
		"cluster", "registry", "app", "endpoint", "firewall", "rule", "interface", "nic", "eip", "association", "gateway",
		"postgres", "mssql", "mariadb", "spanner", "alloydb", "dms", "replication", "transfer",
	}
)

func soundsLikeMachine(resourceType string) bool {
	words := strings.Split(resourceType, "_")[1:]
	has := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	return has(machineWords) && !has(serviceWords)
}

// lookalikeType counts the resources of one type, from the first that has an IP address. That one decides the rule.
type lookalikeType struct {
	first     estate.Instance
	count     int
	isWelcome bool
}

func withLookalike(
	found []lookalikeType, resource outputs.Resource, isWelcome func(outputs.Resource) bool,
) []lookalikeType {
	if at := slices.IndexFunc(found, func(l lookalikeType) bool { return l.first.Type == resource.Type }); at >= 0 {
		found[at].count++
		found[at].isWelcome = found[at].isWelcome || isWelcome(resource)
		return found
	}

	instance := secrets.Keep(resource, nil)
	if len(addressPaths(jsonvalue.DecodeObject(instance.Attributes))) == 0 {
		return found
	}
	return append(found, lookalikeType{instance, 1, isWelcome(resource)})
}

// withRule takes the first one's attributes. It returns nothing if each address in them is secret.
func (l lookalikeType) withRule(attributes estate.Fields) []Lookalike {
	paths := addressPaths(attributes.Object())
	if len(paths) == 0 {
		return nil
	}

	best := slices.MinFunc(paths, func(a, b jsonvalue.Path) int { return cmp.Compare(rank(a), rank(b)) })
	rule := fmt.Sprintf("resources: %s, address: %s", l.first.Type, jsonvalue.Quote(best.String()))
	for _, name := range []string{"name", "hostname", "label", "display_name", "instance_name"} {
		if attributes.Text(jsonvalue.KeyPath(name)) != "" {
			rule += ", name: " + name
			break
		}
	}
	return []Lookalike{{Type: l.first.Type, Count: l.count, Rule: "{" + rule + "}", isWelcome: l.isWelcome}}
}

func addressPaths(attributes map[string]any) (paths []jsonvalue.Path) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		paths = appendAddressPaths(paths, jsonvalue.KeyPath(name), []any{attributes[name]})
	}
	return paths
}

// appendAddressPaths adds each path, at or below this one, that leads to an IP address of the resource's own.
func appendAddressPaths(paths []jsonvalue.Path, path jsonvalue.Path, values []any) []jsonvalue.Path {
	isOthers := func(word string) bool { return strings.Contains(path[len(path)-1].Key, word) }
	if slices.ContainsFunc([]string{"gateway", "dns", "nameserver", "mask", "router"}, isOthers) {
		return paths
	}

	for _, value := range values {
		switch value := value.(type) {
		case string:
			// An address may have its prefix length, and a network is none.
			text, port, isAddress := parseAddress(value)
			if address, err := netip.ParseAddr(text); isAddress && port == 0 && err == nil && address.IsGlobalUnicast() {
				paths = append(paths, path)
			}
		case []any:
			paths = appendAddressPaths(paths, append(slices.Clip(path), jsonvalue.Step{Each: true}), value)
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				paths = appendAddressPaths(paths, append(slices.Clip(path), jsonvalue.Step{Key: key}), []any{value[key]})
			}
		}
	}
	return paths
}

// rank puts a public address first, as the default preference does.
func rank(path jsonvalue.Path) int {
	switch text := path.String(); {
	case strings.Contains(text, "v6"):
		return 2
	case strings.Contains(text, "public"), strings.Contains(text, "external"):
		return 0
	}
	return 1
}

func mergeLookalikes(in Input) (merged []Lookalike) {
	for _, state := range in.Selection.States {
		for _, found := range in.resources[state].lookalikes {
			if at := slices.IndexFunc(merged, func(l Lookalike) bool { return l.Type == found.Type }); at >= 0 {
				merged[at].Count += found.Count
			} else {
				merged = append(merged, found)
			}
		}
	}
	return merged
}

// addressLike returns the outputs that have an IP address in them, and that a rule would accept.
func addressLike(in Input) (names []string) {
	isIP := func(text string) bool { return !strings.Contains(text, "/") && len(guestAddresses(text)) > 0 }
	scopes := newOutputScopes(in.Selection)

	for _, output := range in.Selection.All() {
		value, _ := jsonvalue.Decode(output.JSON)
		if output.Marks.IsWhole() || !slices.ContainsFunc(jsonvalue.Leaves(value), isIP) {
			continue
		}

		found, err := scopes.apply(in.Plan, &hostrule.Rule{Output: output.InGroup()})
		if err == nil && len(found.hosts) > 0 && canSettle(found) {
			names = append(names, output.InGroup())
		}
	}
	return slices.Compact(names)
}

func canSettle(found findings) bool {
	groups, err := defineGroups(Input{}, found.groups, found.hosts)
	if err != nil {
		return false
	}
	hosts, err := settleNames(found.hosts, groups)
	return err == nil && checkNamesakes(newInventory(hosts, groups), hosts) == nil
}
