package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/variant"
)

// This file suggests rules for hosts and groups.

// Hosts is what an environment's states showed.
type Hosts struct {
	// IsKnown is false if they could not be looked at. Count is of the hosts that the file gives.
	IsKnown bool
	Count   int
	// Err is why they give no inventory, although they could be read.
	Err error
	// Rules are in force, and Suggestions are written as comments.
	Rules, Suggestions []string
	// Tags are the keys that would make useful groups.
	Tags []string
}

// ChooseRules takes the outputs that hold addresses, for an environment with no machine. Only those named like hosts
// become rules, since a play must not run on a gateway or a name server.
func ChooseRules(outputs []string) (rules, suggestions []string) {
	// Two outputs often list the same machines, and the public addresses are the ones that can be reached.
	outputs = slices.Clone(outputs)
	slices.SortStableFunc(outputs, func(a, b string) int { return cmp.Compare(privacy(a), privacy(b)) })

	isTaken := map[string]bool{}
	for _, output := range outputs {
		at := strings.LastIndex(output, ".") + 1
		state, words := output[:at], variant.Words(output[at:])
		subject := slices.DeleteFunc(words, isAboutAddresses)

		group := ref.GroupName(strings.Join(subject, "_"))
		if state != "" && slices.Contains([]string{"", "host", "hosts", "instances", "machines", "servers", "vms"}, group) {
			group = ref.GroupName(state)
		}
		rule := "{output: " + scalar(output) + "}"
		if group != "" && group != "all" {
			rule = "{output: " + scalar(output) + ", group: " + scalar(group) + "}"
		}

		if isNamedLikeHosts(subject) && !isTaken[state+group] {
			rules, isTaken[state+group] = append(rules, rule), true
		} else {
			suggestions = append(suggestions, rule)
		}
	}
	return rules, suggestions
}

func privacy(output string) int {
	isPrivate := func(word string) bool { return word == "private" || word == "internal" || word == "ipv6" }
	if slices.ContainsFunc(variant.Words(output), isPrivate) {
		return 1
	}
	return 0
}

func isAboutAddresses(word string) bool {
	return slices.Contains([]string{
		"ip", "ips", "ipv4", "ipv6", "address", "addresses", "addr", "addrs", "public", "private", "external", "internal",
		"list", "map",
	}, word)
}

// isNamedLikeHosts takes what is left of a name without the words for addresses.
func isNamedLikeHosts(words []string) bool {
	hostWords := []string{
		"host", "node", "server", "vm", "instance", "machine", "droplet", "web", "webserver", "app", "worker", "master",
		"controller", "control", "agent", "runner", "bastion", "jump", "frontend", "backend", "api", "ec2",
	}
	// These have an address and no login, or are someone else's.
	otherWords := []string{
		"nat", "dns", "name", "nameserver", "ntp", "smtp", "lb", "alb", "elb", "nlb", "balancer", "loadbalancer", "vip",
		"gateway", "ingress", "egress", "outbound", "allowed", "trusted", "endpoint", "db", "database", "rds", "sql", "mysql",
		"postgres", "redis", "cache", "vpn",
	}
	has := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains(list, word) || slices.Contains(list, strings.TrimSuffix(word, "s"))
		})
	}
	return len(words) == 0 || has(hostWords) && !has(otherWords)
}

// ChooseTags takes each host's tags, and returns the keys that sort hosts into a few groups. Roles come first.
func ChooseTags(hosts []map[string]any) []string {
	const maxKeys = 3

	values := map[string]map[string]bool{}
	for _, tags := range hosts {
		for key, value := range tags {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][fmt.Sprint(value)] = true
		}
	}

	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool {
		return !isRole(key) && (len(values[key]) == 1 || len(values[key]) == len(hosts))
	})
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(roleRank(a), roleRank(b)) })
	return keys[:min(len(keys), maxKeys)]
}

// roleKeys are the tags whose values playbooks tend to have under `hosts`, the likeliest first.
var roleKeys = []string{"role", "roles", "group", "groups", "service", "tier", "app"}

func isRole(key string) bool { return slices.Contains(roleKeys, keyOf(key)) }

func roleRank(key string) int {
	if !isRole(key) {
		return len(roleKeys)
	}
	return slices.Index(roleKeys, keyOf(key))
}

// suggestGroups says what each tag's groups are called, since Ansible skips a play whose group does not exist. Only one
// tag goes without a prefix, or the groups of two would merge.
func suggestGroups(tags []string) string {
	text := "\n# For a group of hosts for each value of these tags, uncomment this.\n# group_by:\n"
	for i, key := range tags {
		path := jsonvalue.KeyPath("tags", key).String()
		entry, example := scalar(path), ref.GroupNameOfValue(path, "web")
		if i == 0 && isRole(key) {
			entry, example = "{path: "+scalar(path)+`, prefix: ""}`, "web"
		}
		text += fmt.Sprintf("#   - %s  # the value web gives the group %s\n", entry, example)
	}
	return text
}

func (h Hosts) text() string {
	var text strings.Builder
	switch {
	case len(h.Rules) > 0:
		text.WriteString("\n# The states have no machine, so the hosts come from these outputs.\nhosts:\n")
		text.WriteString(indent(h.Rules, "  - ", "  - "))
		if len(h.Suggestions) > 0 {
			text.WriteString("  # These have addresses too, but may be services with no login:\n")
			text.WriteString(indent(h.Suggestions, "  # - ", "  # - "))
		}
	case len(h.Suggestions) > 0:
		text.WriteString("\n# The states have no machine that tfout knows. If these are hosts, uncomment them.\n# hosts:\n")
		text.WriteString(indent(h.Suggestions, "#   - ", "#   - "))
	case h.IsKnown && h.Count == 0:
		text.WriteString("\n# The states have no machine that tfout knows. To take the hosts from an output:\n" +
			"# hosts:\n#   - output: NAME\n")
	case !h.IsKnown:
		text.WriteString("\n# Each machine is a host. To take the hosts from an output instead:\n" +
			"# hosts:\n#   - output: NAME\n")
	}

	if len(h.Tags) > 0 {
		text.WriteString(suggestGroups(h.Tags))
	}
	return text.String()
}
