//go:build linux

package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/tfout/tfout/internal/testkit"
)

// typedLookalikes is awkwardStrings with text that YAML would take for another type, and with those types.
func typedLookalikes(count int) object {
	values := awkwardStrings(count)
	values["typed"] = []any{"no", "010", "1:30", "{{ x }}", "~", "1e3", "2026-01-02", "<<", nil, true, 1.5, pastFloat}
	values["keys"] = object{"no": "a", "010": "b", "<<": "c", "for": "d", "${x}": "e", strings.Repeat("k ", 600): "f"}
	return values
}

func TestTfvarsThroughOpenTofuAndTerraform(t *testing.T) {
	t.Parallel()
	values := typedLookalikes(300)
	values["long"] = json.Number("0.123456789012345678901234567890123456789")
	var code strings.Builder
	for name, value := range values {
		fmt.Fprintf(&code, "variable %q {}\noutput %[1]q { value = var.%[1]s }\n", name)
		// Terraform puts all text in this form, so no state has any other.
		if text, isText := value.(string); isText {
			values[name] = norm.NFC.String(text)
		}
	}

	for _, program := range []string{"tofu", "terraform"} {
		b := newBox(t).withTerraform()
		b.write("main.tf", code.String())
		b.piping(stateOf(values)).tfout("vars", "-", "--format", "tfvars", "-o", "x.auto.tfvars").ok()
		b.sh(program + " apply -auto-approve").ok()
		got := valuesOf(b.sh(program + " output -json").ok().stdout)
		for name, want := range decodeObject(encode(values)) {
			equal(t, object{name: got[name]}, object{name: want})
		}
	}
}

func TestYAMLThroughAnsible(t *testing.T) {
	eachAnsible(t, "2.14 2.17 newest", func(t *testing.T, b *box, _ string) {
		values := object{"nested": typedLookalikes(200), "text": "{{ 6 * 7 }}"}
		values["hosts"] = object{"no": object{"ip": "192.0.2.1", "own": values["nested"], "groups": "on"}}
		b.write("terraform.tfstate", stateOf(values))
		b.sh("tfout vars --format yaml -o vars.yml; tfout inventory --format yaml --hosts-from hosts -o hosts.yml").ok()
		b.write("out.j2", "{{ {'text': text, 'nested': nested, 'hosts': hosts} | to_json }}")
		b.write("own.j2", "{{ {'own': hostvars[groups['on'][0]].own} | to_json }}")

		const write = "- hosts: localhost\n  tasks: [template: {src: %s.j2, dest: %s.json}]"
		b.play(fmt.Sprintf(write, "out", "vars"), "-e", "@vars.yml").ok()
		b.play(fmt.Sprintf(write+"\n"+write, "out", "inventory", "own", "own"), "-i", "hosts.yml").ok()
		equal(t, decodeObject(b.read("vars.json")), decodeObject(encode(values)))
		equal(t, decodeObject(b.read("inventory.json")), decodeObject(encode(values)))
		equal(t, decodeObject(b.read("own.json")), decodeObject(encode(object{"own": values["nested"]})))
	})
}

func TestYAMLInventoryEqualsTheScript(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b.write("machines", stateIn("4", testkit.Fleet()...))
		b.write("declared", stateIn("4", testkit.DeclaredHosts()...))
		b.write("tfout.yml", "states: [m=machines, declared]\ngroup_by: tags")
		b.tfout("inventory", "--format", "yaml", "-o", "hosts.yml").ok()

		const list = `{{ dict(hostvars | dict2items | map(attribute='key') | zip(hostvars.values() |
			map('dict2items') | map('selectattr', 'key', 'match', 'tfout_|ansible_host|group_names|tier|x$') |
			map('items2dict'))) | to_json }}`
		b.write("list.j2", list)
		listed := func(source string) object {
			b.play("- hosts: localhost\n  tasks: [template: {src: list.j2, dest: list.json}]", "-i", source).ok()
			// The script alone has a group for its outputs, which keeps them from another script's hosts.
			return decodeObject(regexp.MustCompile(`, "tfout_outputs_\w+"`).ReplaceAllString(b.read("list.json"), ""))
		}
		static := listed("hosts.yml")
		equal(t, static, listed(binary))
		equal(t, static["droplet"].(object)["ansible_host"], testkit.FleetAddresses["droplet"])
	})
}

// carried returns the file for all the values that a format takes, and those values. Each of the rest must be refused
// by name.
func carried(b *box, format string, values object) (file string, kept object) {
	refusal := regexp.MustCompile(`output "(\w+)" has .*, which the ` + format + ` format cannot carry`)
	kept = maps.Clone(values)
	for {
		r := b.piping(stateOf(kept)).tfout("env", "--format", format, "-")
		if r.status == 0 {
			equal(b.t, len(kept) > len(values)/2 && len(kept) < len(values), true)
			return r.stdout, kept
		}

		match := refusal.FindStringSubmatch(r.fails(1).stderr)
		if match == nil {
			b.t.Fatal(r)
		}
		delete(kept, match[1])
	}
}

// Compose's raw format is read by the code of `docker run --env-file`.
func TestDockerFormatInDockerCompose(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	file, values := carried(b, "docker", awkwardStrings(200))
	b.write("outputs.env", file)
	sameEnvironment(t, composeEnvironment(b, "[{path: outputs.env, format: raw}]"), values)
}

// GitLab cannot run here. It splits each line at the first = and trims both sides, and its runner then expands the
// value as os.Expand does.
func parseGitLabReport(report string) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(report) {
		name, value, _ := strings.Cut(line, "=")
		variables[name] = os.Expand(strings.Trim(value, " \t\n\v\f\r\x00"), func(string) string { return "expanded" })
	}
	return variables
}

func TestGitLabFormat(t *testing.T) {
	t.Parallel()
	file, values := carried(newBox(t), "gitlab", awkwardStrings(200))

	variables := parseGitLabReport(file)
	sameEnvironment(t, variables, values)
	equal(t, len(variables), len(values))

	newBox(t).piping(stateOf(object{"a": noise(8000)})).tfout("env", "--format", "gitlab", "-").ok().
		has("GitLab takes 5120 unless")
}

// Azure's agent cannot run here. It ends a line at CR or LF, takes the first command in it, and undoes these escapes
// one after another.
func parseAzureLog(log string) map[string]string {
	variables := map[string]string{}
	for _, line := range strings.FieldsFunc(log, func(r rune) bool { return r == '\r' || r == '\n' }) {
		_, command, _ := strings.Cut(line, "##vso[task.setvariable variable=")
		name, value, _ := strings.Cut(command, "]")
		for _, escape := range [][2]string{{"%3B", ";"}, {"%0D", "\r"}, {"%0A", "\n"}, {"%5D", "]"}, {"%AZP25", "%"}} {
			value = strings.ReplaceAll(value, escape[0], escape[1])
		}
		variables[name] = value
	}
	return variables
}

func TestAzureFormat(t *testing.T) {
	t.Parallel()
	all := awkwardStrings(200)
	all["forged"], all["escapes"] = "\n##vso[task.setvariable variable=OTHER]1", "%0A %3B %5D %AZP25"
	file, values := carried(newBox(t), "azure", all)

	variables := parseAzureLog(file)
	sameEnvironment(t, variables, values)
	equal(t, []any{len(variables), variables["TF_OUT_FORGED"]}, []any{len(values), all["forged"]})
}

func TestKeyFileIsOneThatSSHTakes(t *testing.T) {
	t.Parallel()
	keygen, b := tool(t, "shells/bin/ssh-keygen"), newBox(t)
	b.run(keygen, "-q", "-t", "ed25519", "-N", "", "-f", "made").ok()
	b.write("terraform.tfstate", stateOf(object{"secret_key": b.read("made"), "ip": "192.0.2.1"}))

	b.sh("umask 022; tfout get secret_key > redirected; touch key env hosts").ok()
	b.run(keygen, "-y", "-f", "redirected").has("UNPROTECTED")
	b.sh("tfout get secret_key -o key; tfout env -o env; tfout inventory -o hosts").ok()
	b.run(keygen, "-y", "-f", "key").prints(b.read("made.pub"))
	b.sh("stat -c %a key env hosts").prints("600\n600\n600\n")
}
