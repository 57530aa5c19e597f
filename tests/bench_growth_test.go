//go:build linux && bench

package tests

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// axis is one way in which a job can grow.
type axis struct {
	name string
	// size is the smaller of the two that are measured.
	size int
	// prepare writes the input, and returns tfout's arguments and some text that the answer must have.
	prepare func(b *box, size int) (args, wanted string)
}

// TestBenchGrowth holds each axis to linear cost. It goes by processor time, so a busy machine matters little.
func TestBenchGrowth(t *testing.T) {
	const factor, mostCost = 10, 15
	table := newTable(t, "Axis", "Sizes", "Processor time", "Memory", "Growth")
	for _, a := range axes {
		t.Run(a.name, func(t *testing.T) {
			small, large := a.measure(t, a.size), a.measure(t, factor*a.size)
			growth := max(ratio(large.processor, small.processor), large.megabytes/small.megabytes)
			table.row(a.name, fmt.Sprintf("%d, %d", a.size, factor*a.size), ms(small.processor)+", "+ms(large.processor),
				fmt.Sprintf("%.0f MB, %.0f MB", small.megabytes, large.megabytes), atMost(t, growth, mostCost, "x"))
		})
	}
}

// TestBenchMemory compares jobs that should need about as much as one another.
func TestBenchMemory(t *testing.T) {
	table := newTable(t, "Work", "Memory", "Compared with", "Result")
	compare := func(work string, size int, ours, usual func(*box, int) (string, string), other string) {
		t.Run(work, func(t *testing.T) {
			peak, usualPeak := axis{prepare: ours}.measure(t, size).megabytes, axis{prepare: usual}.measure(t, size).megabytes
			table.row(work, fmt.Sprintf("%.0f MB", peak), fmt.Sprintf("%s, %.0f MB", other, usualPeak),
				atMost(t, peak/usualPeak, 2, "x"))
		})
	}

	compare("30,000 hosts among 30 rules", 30_000, hostsAmongRules(30), hostsAmongRules(1), "one rule")
	compare("A list of 300,000 as YAML", 300_000, longList("yaml"), longList("json"), "JSON")
	compare("40,000 hosts behind a jump host as YAML", 40_000, behindJump("inventory --format yaml"),
		behindJump("inventory"), "JSON")
}

func (a axis) measure(t *testing.T, size int) cost {
	b := newBox(t)
	args, wanted := a.prepare(b, size)
	measured := b.job(append([]string{binary}, strings.Fields(args)...)...).cost()
	if !strings.Contains(b.read(costOutput), wanted) {
		t.Fatalf("the answer of `tfout %s` lacks %q", args, wanted)
	}
	return measured
}

var axes = []axis{
	{"Outputs", 10_000, func(b *box, size int) (string, string) {
		return "vars " + b.write("s", testkit.LargeState(size, 0)), fmt.Sprintf("output_%06d", size-1)
	}},
	{"Outputs, for a shell", 1000, func(b *box, size int) (string, string) {
		return "env --format dotenv " + b.write("s", testkit.LargeState(size, 0)), fmt.Sprintf("_%06d", size-1)
	}},
	{"A list, as YAML", 30_000, longList("yaml")},
	{"A list, as tfvars", 30_000, longList("tfvars")},
	{"State files, by a pattern", 300, flatFolder("vars s/*")},
	{"State files, listed", 300, flatFolder("states s")},
	{"Terragrunt units that decode one YAML file", 100, unitsSharing("yamldecode")},
	{"Terragrunt units that decode one JSON file", 100, unitsSharing("jsondecode")},
	{"Units of a Terragrunt stack", 100, unitsOfStack},
	{"Stacks, for `init`", 100, func(b *box, size int) (string, string) {
		for i := range size {
			stage := []string{"dev", "prod"}[i%2]
			b.write(fmt.Sprintf("%s/s%d/main.tf", stage, i/2), s3Block(fmt.Sprintf("bucket = \"b\"\nkey = \"%d\"\n", i)))
		}
		return "init --offline --print", "inventories/prod/tfout.yml"
	}},

	{"`expect` entries", 1000, namedOutputs("o", "expect:\n", "  o%d: string\n")},
	{"`only` names", 2000, namedOutputs("o", "only:\n", "  - o%d\n")},
	{"`release` names", 2000, namedOutputs("secret", "release:\n", "  - secret%d\n")},
	{"`expect` entries within one output", 1000, func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{"all": texts("k", size)}))
		b.write("tfout.yml", "source: s\nexpect:\n"+repeated(size, "", "  all.k%d: string\n"))
		return "vars", textOf(size - 1)
	}},
	{"`expect` entries, one a state", 300, func(b *box, size int) (string, string) {
		flatFolder("")(b, size)
		b.write("tfout.yml", "source: s/*.tfstate\nexpect:\n"+repeated(size, "", "  n%d.id: string\n"))
		return "vars", textOf(size - 1)
	}},

	{"`attributes` on one `count`", 1000, attributesOf(counted, "aws_instance.web[%[1]d].private_ip")},
	{"`attributes`, one a module", 1000, attributesOf(inModules, "module.m[%[1]d].aws_instance.web.private_ip")},
	{"`attributes` within one instance", 300, func(b *box, size int) (string, string) {
		instance := object{"attributes": object{"tags": texts("k", size)}}
		b.write("s", stateOf(object{}, object{"mode": "managed", "type": "t", "name": "n", "instances": []object{instance}}))
		b.write("tfout.yml", "source: s\nattributes:\n"+repeated(size, "", "  a%d: t.n.tags.k%[1]d\n"))
		return "vars", textOf(size - 1)
	}},
	{"A `[*]` reference beside a sensitive map", 2000, func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{"secret": texts("k", size)}, counted(size, 1)...))
		return "get --resource aws_instance.web[*].private_ip s", addressOf(size - 1)
	}},
	{"Marks on one instance", 2000, markedInstance},

	{"Hosts", 3000, hostsAmongRules(1)},
	{"Hosts, from an output", 3000, func(b *box, size int) (string, string) {
		nodes := object{}
		for i := range size {
			nodes[fmt.Sprint("web", i)] = machineAttributes(i, 1)
		}
		return "inventory --hosts-from nodes " + b.write("s", stateOf(object{"nodes": nodes})), addressOf(size - 1)
	}},
	{"Hosts, among 30 `where` rules", 3000, hostsAmongRules(30)},
	{"`where` rules, for 30,000 hosts", 3, func(b *box, size int) (string, string) {
		return hostsAmongRules(size)(b, 30_000)
	}},
	{"Hosts, each with a rule", 300, func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{}, counted(size, 1)...))
		b.write("tfout.yml", "source: s\nhosts:\n"+repeated(size, "", "  - resources: 'aws_instance.web[%d]'\n"))
		return "inventory", addressOf(size - 1)
	}},
	{"Hosts, each with a group", 3000, func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{}, counted(size, size)...))
		return "inventory --group-by tags.Role s", fmt.Sprint("tags_Role_r", size-1)
	}},
	{"Hosts, and as many secrets", 3000, func(b *box, size int) (string, string) {
		b.write("s", stateOf(texts("secret", size), counted(size, 1)...))
		return "inventory s", addressOf(size - 1)
	}},
	{"Hosts behind a jump host, as YAML", 4000, behindJump("inventory --format yaml")},
	{"Hosts behind a jump host, for SSH", 4000, behindJump("inventory --format ssh-config")},

	{"Hosts, searched by `find`", 3000, func(b *box, size int) (string, string) {
		return "find r0 " + b.write("s", stateOf(object{}, counted(size, 1)...)), fmt.Sprintf("web[%d]", size-1)
	}},
	{"Hosts that have changed since a state", 3000, changedHosts("diff --since then")},
	{"Hosts that have changed since a baseline", 3000, changedHosts("inventory --since baseline")},
}

// repeated fills in a format with each number below a count.
func repeated(count int, separator, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func textOf(i int) string { return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, i))) }

func addressOf(i int) string { return fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250) }

func texts(prefix string, count int) object {
	values := object{}
	for i := range count {
		values[fmt.Sprint(prefix, i)] = textOf(i)
	}
	return values
}

func machineAttributes(i, roles int) object {
	tags := object{"Name": fmt.Sprint("web", i), "Role": fmt.Sprint("r", i%roles)}
	return object{"id": fmt.Sprintf("i-%017x", i), "private_ip": addressOf(i), "tags": tags}
}

func counted(count, roles int) []object {
	instances := make([]object, count)
	for i := range instances {
		instances[i] = object{"index_key": i, "attributes": machineAttributes(i, roles), "sensitive_attributes": []any{}}
	}
	return []object{{"mode": "managed", "type": "aws_instance", "name": "web", "instances": instances}}
}

func inModules(count, roles int) (resources []object) {
	for i := range count {
		resources = append(resources, object{
			"module": fmt.Sprintf("module.m[%d]", i), "mode": "managed", "type": "aws_instance", "name": "web",
			"instances": []object{{"attributes": machineAttributes(i, roles)}},
		})
	}
	return resources
}

func longList(format string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		list := "[" + repeated(size, ",", `{"name":"item-%d","port":8080,"open":true}`) + "]"
		b.write("s", `{"version":4,"outputs":{"items":{"type":"dynamic","value":`+list+"}}}")
		return "vars --format " + format + " s", fmt.Sprint("item-", size-1)
	}
}

func flatFolder(args string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		for i := range size {
			b.write(fmt.Sprintf("s/n%d.tfstate", i), stateOf(object{"id": textOf(i)}))
		}
		return args, fmt.Sprint("n", size-1)
	}
}

const localRemoteState = `remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "%s/${%s}" }
}`

func unitsSharing(decoder string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("units", "{"+repeated(size, ",\n", `"u%d": {"state": "s%[1]d", "zone": "a"}`)+"}")
		b.write("root.hcl", fmt.Sprintf("locals { units = %s(file(%q)) }\n", decoder, b.path("units"))+
			fmt.Sprintf(localRemoteState, b.dir, "local.units[basename(get_terragrunt_dir())].state"))

		for i := range size {
			b.write(fmt.Sprintf("live/u%d/terragrunt.hcl", i), `include { path = find_in_parent_folders("root.hcl") }`)
			b.write(fmt.Sprint("s", i), stateOf(object{"id": textOf(i)}))
		}
		return "vars live/*", textOf(size - 1)
	}
}

func unitsOfStack(b *box, size int) (string, string) {
	b.write("app/terragrunt.hcl", fmt.Sprintf(localRemoteState, b.dir, "values.state"))
	b.write("live/terragrunt.stack.hcl",
		repeated(size, "\n", "unit \"u%d\" {\nsource = \"../app\"\npath = \"u%[1]d\"\nvalues = { state = \"s%[1]d\" }\n}"))
	for i := range size {
		b.write(fmt.Sprint("s", i), stateOf(object{"id": textOf(i)}))
	}
	return "vars live", textOf(size - 1)
}

// namedOutputs has a line of the config file for each output.
func namedOutputs(prefix, option, line string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("s", stateOf(texts(prefix, size)))
		b.write("tfout.yml", "source: s\n"+option+repeated(size, "", line))
		return "vars", textOf(size - 1)
	}
}

func attributesOf(resources func(count, roles int) []object, reference string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{}, resources(size, 1)...))
		b.write("tfout.yml", "source: s\nattributes:\n"+repeated(size, "", "  a%[1]d: "+reference+"\n"))
		return "vars", addressOf(size - 1)
	}
}

func markedInstance(b *box, size int) (string, string) {
	var marks [][]object
	for i := range size {
		marks = append(marks, []object{{"type": "get_attr", "value": "data"}, {"type": "index", "value": fmt.Sprint("k", i)}})
	}

	instance := object{"attributes": object{"id": "the-id", "data": texts("k", size)}, "sensitive_attributes": marks}
	b.write("s", stateOf(object{}, object{"mode": "managed", "type": "t", "name": "n", "instances": []object{instance}}))
	return "get --resource t.n.id s", "the-id"
}

// hostsAmongRules has each host taken by one rule.
func hostsAmongRules(rules int) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{}, counted(size, rules)...))
		const rule = "  - {resources: aws_instance, where: {tags.Role: r%d}}\n"
		b.write("tfout.yml", "source: s\nhosts:\n"+repeated(rules, "", rule))
		return "inventory", addressOf(size - 1)
	}
}

func behindJump(args string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("s", stateOf(object{}, counted(size, 1)...))
		b.write("tfout.yml", "source: s\njump: web0\n")
		return args, addressOf(size - 1)
	}
}

// changedHosts gives nearly every host another role than it had.
func changedHosts(args string) func(*box, int) (string, string) {
	return func(b *box, size int) (string, string) {
		b.write("then", stateOf(object{}, counted(size, 1)...))
		b.tfout("inventory", "then", "--format", "baseline", "-o", "baseline").ok()
		return args + " " + b.write("now", stateOf(object{}, counted(size, size)...)), fmt.Sprint("web", size-1)
	}
}
