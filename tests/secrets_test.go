//go:build linux

package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/format"
)

// This file crosses every route with every kind of secret. A new route gets a row here.

// route is a script that prints all that it shows or stores.
type route struct {
	name, script string
	// shows are the canaries that it prints when they are no secrets, which proves that the test would find them.
	shows []string
	// says is in what it prints when they are, so that it cannot pass by failing early.
	says string
}

func (r route) findsItsCanaries(b *box) {
	b.t.Helper()
	b.sh("set +e; " + r.script).has(r.shows...)
}

func (r route) leaksNothing(b *box) {
	b.t.Helper()
	b.sh("set +e; " + r.script).has(r.says).lacks(everyCanary...)
}

const withheldNotice = "withheld as sensitive: "

func commandRoutes() []route {
	all := []route{
		{"list", "tfout list", inValues, "<sensitive>"},
		{"list with a file that releases", "echo 'sensitive: true' >>tfout.yml; tfout list", inValues, "<sensitive>"},
		{"verbose", "tfout vars --verbose", inValues, "read app.tfstate"},
		{"a file", "tfout vars -o out.json; cat out.json", inValues, withheldNotice},
		{"the marked state excluded", "tfout vars --exclude net", []string{"ctwin", "ccopied01"}, "app.twin"},
		{"a glob in only", "tfout vars --only '*'", inValues, withheldNotice},
		{"a name in only", "tfout vars --only net.marked", []string{"cmarked01"}, "--release net.marked"},
		{"exec that refuses", "tfout exec --sensitive=false -- env", inValues, withheldNotice},
		{
			"exec with an agent",
			`ssh-keygen -q -t ed25519 -N '' -f key
			printf '{"key": {"sensitive": true, "value": "%s"}}' "$(awk '{printf "%s\\n", $0}' key)" >key.json
			sed -i 's/^states:/&\n  - key.json/' tfout.yml; tfout exec --ssh-key key -- env`,
			inValues, "SSH_AUTH_SOCK=",
		},
		{
			"a file for exec that refuses", `tfout exec --sensitive=false --file F=app.url -- sh -c 'cat $F'`,
			[]string{"ccopied01"}, "is sensitive",
		},
		{
			"step outputs", "tfout env --exclude app.a_cloud_init --format azure --step-outputs",
			inOutputs, "isOutput=true",
		},
		{"get that refuses", "tfout get app.url --sensitive=false", []string{"ccopied01"}, "is sensitive"},

		{"one host", "tfout --host web; tfout --host win; tfout --host node", onHosts[:4], "10.0.0.1"},
		{"explain", "tfout inventory --explain --group-by tags.Own", []string{"ctagmarked"}, "is marked sensitive"},
		{"group_by a copy", "tfout inventory --group-by tags.Copy", []string{"ctagcopy01"}, "the secret net.passwords"},
		{
			"group_by with a prefix and a split",
			`echo 'group_by: {path: tags.Own, prefix: "", split: ","}' >>tfout.yml; tfout inventory`,
			[]string{"ctagmarked"}, "is marked sensitive",
		},
		{
			"a where that matches nothing",
			"sed -i 's/vars: {script: user_data}/where: {tags.Own: other}/' tfout.yml; tfout inventory",
			[]string{"ctagmarked"}, "meets `where`",
		},
		{
			"ssh-config", "sed -i 's/script: user_data/ansible_user: tags.Own/' tfout.yml; tfout inventory --format ssh-config",
			[]string{"ctagmarked"}, "Host web",
		},
		{
			"a tunnel", `sed -i 's/vars: {script: user_data}/id: tags.Tunnel, via: ssm/' tfout.yml
			sed -i 's/"Name": "web",/& "Tunnel": "i-ctagcopy01",/' app.tfstate; tfout inventory --format ssh-config`,
			[]string{"ctagcopy01"}, "the id of aws_instance.web",
		},
		{
			"a host key", `ssh-keygen -q -t ed25519 -N '' -C ctagcopy01 -f key
			sed -i 's/vars: {script: user_data}/host_key: tags.Key/' tfout.yml
			sed -i "s|\"Name\": \"web\",|& \"Key\": \"$(cat key.pub)\",|" app.tfstate; tfout --host web`,
			[]string{"KnownHostsCommand"}, "the host_key of aws_instance.web",
		},
		{"a secret as an address", "tfout inventory --hosts-from app.twin", []string{"ctwin"}, "--release app.twin"},

		{"a typo in an output", "tfout get net.keys.typo; tfout get app.by_key.typo", inOutputs[4:6], "does not exist"},
		{"a typo in an attribute", "tfout get --resource app.aws_instance.web.tags.typo", inOutputs[4:5], "does not exist"},
		{"a typo in group_by", "tfout inventory --group-by tags.typo", inOutputs[4:5], "no host has tags.typo"},
		{
			"a breach", "tfout check --expect 'net.keys=map(string)' --expect 'app.by_key=map(string)'",
			inOutputs[4:6], "net.keys[*]",
		},
		{"a printed contract", "tfout check --print", inOutputs[4:6], "net.keys: map(number)"},
		{
			"a plan that unmarks",
			`echo '{"format_version": "1.2", "planned_values": {}, "output_changes": {"keys": {"after": {"ckeyinside": 1}}}}' |
			tfout check --plan net=- --expect 'net.keys=map(string)'`,
			[]string{"ckeyinside"}, "net.keys[*]",
		},
	}

	for _, name := range []string{"json", "yaml", "tfvars", "json --plain", "yaml --plain"} {
		all = append(all, route{"vars as " + name, "tfout vars --format " + name, inValues, withheldNotice})
	}
	for _, name := range format.DialectNames() {
		// Some formats take no line break.
		script := "GITHUB_ACTIONS=true tfout env --exclude app.a_cloud_init --format " + name
		shown := slices.DeleteFunc(slices.Clone(inValues), func(canary string) bool { return canary == "cindented1" })
		all = append(all, route{"env as " + name, script, shown, withheldNotice})
	}
	all = append(all, changeRoutes()...)
	for _, name := range []string{"json", "yaml"} {
		all = append(all, route{"inventory as " + name, "tfout inventory --format " + name, everyCanary, "tfout_withheld"})
	}
	return all
}

// changeRoutes look at other moments. Each first makes the states that it needs from the estate's two.
func changeRoutes() []route {
	const (
		// The backups are the states as they are, and the states then get other values.
		applied = `for s in net app; do cp $s.tfstate $s.tfstate.backup; done
			sed -i 's/"serial": 1/"serial": 2/; s/"stage": {"value": "production"/"stage": {"value": "later"/' *.tfstate
			sed -i 's/"outputs": {$/&"new": {"value": 1},/' net.tfstate; `
		emptied = `for s in net app; do cp $s.tfstate $s.tfstate.backup
			echo '{"version": 4, "serial": 2, "lineage": "'$s'", "outputs": {"new": {"value": 1}}, "resources": []}' >$s.tfstate
			done; sed -i '/attributes:/d; /^      a_/d; s/}$/, optional: true}/' tfout.yml; `
		// Now only the earlier side has the marks.
		unmarked = `cp net.tfstate net.tfstate.backup; ` +
			`sed -i 's/"serial": 1/"serial": 2/; s/true/false/; s/cmarked01/&-new/' net.tfstate; `
		both = " --since net=previous,app=previous"
	)
	// A search is of values, and this one is only a key.
	searched := slices.DeleteFunc(slices.Clone(everyCanary), func(canary string) bool { return canary == "ckeyinside" })
	hostsOwn := []string{"ctagcopy01", "ctagmarked", "cuserdata1", "cdeclared1", "cdeclmark1", "cinhost01"}

	return []route{
		{"an earlier version", applied + "tfout vars --at previous", inValues, withheldNotice},
		{"an earlier inventory", applied + "tfout inventory --at 1", everyCanary, "tfout_withheld"},
		{"a diff of what is new", "tfout diff --since none --format json", inValues, `"sensitive": true`},
		{"a diff of what is gone", emptied + "tfout diff --format json" + both, inOutputs, `"sensitive": true`},
		{"a diff as text", "tfout diff --since none", inOutputs, "(sensitive)"},
		{"a diff as Markdown", "tfout diff --since none --format markdown", inOutputs, "(sensitive)"},
		{"a diff after a mark is lost", unmarked + "tfout diff --since net=previous", []string{"cmarked01"}, "(sensitive)"},
		{
			"a diff with a file that releases",
			"echo 'sensitive: true' >>tfout.yml; tfout diff --since none --format json",
			inValues,
			"true",
		},
		{"the machines that are gone", emptied + "tfout inventory" + both, hostsOwn, `"gone":[{`},
		{
			"a diff with a plan",
			`echo '{"version": 4, "serial": 1, "lineage": "a", "resources": [], "outputs": {}}' >app.tfstate
			echo '{"format_version": "1.2", "planned_values": {}, "output_changes": {
				"marked": {"before": "cmarked01", "after": "cmarked01-new"}, "url": {"after": "pg://ccopied01"}}}' |
			tfout diff net.tfstate --plan - --format json`,
			[]string{"cmarked01", "ccopied01"}, `"sensitive": true`,
		},
		{
			"a baseline",
			"echo 'sensitive: true' >>tfout.yml; tfout inventory --format baseline",
			slices.Concat(inValues, hostsOwn),
			"digest",
		},
		{"find", "tfout find c --json", searched, "production"},
		{
			"find a secret",
			"for text in " + strings.Join(everyCanary, " ") + "; do tfout find $text >log 2>&1 && echo $text; done; cat log",
			searched,
			"nothing in 2 states",
		},
		{
			"explain one host",
			"for host in web win node; do tfout inventory --explain --host $host; done",
			onHosts[1:],
			"withheld, since",
		},
	}
}

func TestNoCommandShowsASecret(t *testing.T) {
	t.Parallel()
	for _, r := range commandRoutes() {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			newShell := func() *box { return newBox(t).onPath(filepath.Dir(tool(t, "shells/bin/ssh"))) }

			r.findsItsCanaries(newShell().withNoSecrets())
			r.leaksNothing(newShell().withSecrets())
		})
	}
}

// task is a script that runs one task, and prints its log and then the fact cache.
func task(text string) string {
	return `rm -rf cache; cat >play.yml <<'END'
- hosts: localhost
  tasks:
    - ` + text + `
END
ANSIBLE_CACHE_PLUGIN=jsonfile ANSIBLE_CACHE_PLUGIN_CONNECTION=cache ansible-playbook -vvv play.yml; cat cache/*`
}

var ansibleRoutes = []route{
	{"the module", task("load_terraform_vars: {config: values.yml}"), inValues, withheldNotice},
	{
		"the module with no_log", task("{load_terraform_vars: {config: values.yml}, no_log: true}"),
		inValues, "`outputs`;",
	},
	{
		"the module that refuses", task("{load_terraform_vars: {config: values.yml, sensitive: false}, no_log: true}"),
		inValues, "production",
	},
	{"the action", task("tfout.state.load_terraform_vars: {config: values.yml}"), inValues, "ok=1"},
	{
		"the action with a cache", task("tfout.state.load_terraform_vars: {config: values.yml, cacheable: true}"),
		inValues, withheldNotice,
	},
	{
		"a typo in each lookup",
		task(`{debug: {msg: "{{ lookup('tfout.state.output', 'net.keys.typo', config='values.yml') }}"}, ignore_errors: true}
    - debug: {msg: "{{ lookup('tfout.state.resource', 'app.aws_instance.web.tags.typo', config='values.yml') }}"}`),
		inOutputs[4:6], "tags.typo does not exist",
	},
	{"the inventory script", `ansible-inventory -i "$(command -v tfout)" --list -vvv`, everyCanary, "tfout_withheld"},
	{
		"expressions on attributes",
		`{ cat tfout.yml; echo 'compose: {copied: user_data}'; echo 'keyed_groups: [{key: tags, prefix: t}]'; } >keyed.yml
		ansible-inventory -i keyed.yml --list | grep -E '"(copied|t_[A-Za-z0-9_]*)"'`,
		[]string{"cuserdata1", "ctagmarked", "ctagcopy01", "ckeycopy01"}, "t_Name_web",
	},
	{
		"the inventory and vars plugins",
		`mkdir -p terraform_vars; sed 's/=/=..\//' values.yml >terraform_vars/all.yml
		ansible-inventory -i tfout.yml --list -vvv; ansible-inventory -i tfout.yml --list --export --yaml`,
		everyCanary, "tfout_withheld",
	},
}

func (b *box) withEveryPlugin() *box {
	b.sh("tfout install --module && tfout install").ok()
	return b
}

func TestTheAnsibleRoutesFindTheirCanaries(t *testing.T) {
	eachAnsible(t, "2.20", func(t *testing.T, b *box, _ string) {
		b = b.withNoSecrets().withEveryPlugin()
		for _, r := range ansibleRoutes {
			t.Run(r.name, func(t *testing.T) { r.findsItsCanaries(b.under(t)) })
		}
	})
}

func TestNoAnsibleRouteShowsOrStoresASecret(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b = b.withSecrets().withEveryPlugin()
		for _, r := range ansibleRoutes {
			t.Run(r.name, func(t *testing.T) { r.leaksNothing(b.under(t)) })
		}
	})
}

func TestWhatIsReportedIsWhatReleases(t *testing.T) {
	t.Parallel()
	b := newBox(t).withSecrets()
	listed := inventory(decodeObject(b.tfout("inventory").ok().stdout))
	equal(t, listed.AllVars()["app"].(object)["stage"], "production")

	var names []string
	for _, name := range listed.AllVars()["tfout_withheld"].([]any) {
		names = append(names, name.(string))
	}
	b.tfout("inventory", "--release", strings.Join(names, ",")).ok().has(everyCanary...).lacks("tfout_withheld")
}

func TestWhereSecretsAreUsed(t *testing.T) {
	t.Parallel()
	b := newBox(t).withSecrets()

	b.sh("tfout exec -- env").ok().has(inValues...)
	b.sh("tfout list --sensitive").ok().has(inValues...)
	b.sh("tfout get app.url").prints("postgres://app:ccopied01@db")
	b.sh("tfout vars").ok().has("app.url (it holds the secret net.original)")
}
