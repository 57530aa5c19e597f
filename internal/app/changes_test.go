package app

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

func sample(name string) string { return string(testkit.Must(os.ReadFile("testdata/" + name))) }

// changesOf lists the members of the groups that a comparison adds, and the machines that are gone.
func changesOf(t *testing.T, configText string) string {
	t.Helper()
	a, c := configured(t, configText)
	built := testkit.Must(a.Inventory(t.Context(), c))

	var parts []string
	for _, name := range []string{"created", "replaced", "updated", "leaving"} {
		if group := built.Inventory.Groups["tfout_"+name]; group != nil && len(group.Hosts) > 0 {
			parts = append(parts, name+": "+strings.Join(slices.Sorted(slices.Values(group.Hosts)), " "))
		}
	}

	changes := jsonvalue.DecodeObject(built.Inventory.Groups["all"].Vars["tfout_changes"])
	if gone := jsonvalue.Leaves(testkit.Must(jsonvalue.ParsePath("gone[*].name")).Find(changes)...); len(gone) > 0 {
		parts = append(parts, "gone: "+strings.Join(slices.Sorted(slices.Values(gone)), " "))
	}
	return strings.Join(parts, "; ")
}

func saveBaseline(t *testing.T, configText string) string {
	t.Helper()
	a, c := configured(t, configText)
	text, _, err := a.Baseline(t.Context(), c)
	equal(t, err, nil)
	testkit.Write("baseline.json", string(text))
	return string(text)
}

func TestEachKindOfBaseGivesTheSameGroupsAfterARealApply(t *testing.T) {
	// The emulator's public addresses are on loopback, which is never chosen.
	public := strings.NewReplacer(`"127.`, `"198.`)
	files := map[string]string{"plan.json": public.Replace(sample("aws-plan.json"))}
	for _, name := range []string{"before", "after", "after-refresh"} {
		files[name] = public.Replace(sample("aws-" + name + ".tfstate"))
	}
	files["after.backup"] = files["before"]
	inFolder(t, files)
	saveBaseline(t, "source: before")

	for _, base := range []string{"before", "previous", "plan.json", "baseline.json"} {
		equal(t, changesOf(t, "source: after\nsince: "+base),
			"created: created; replaced: replaced; updated: readdressed updated-2; gone: destroyed forgotten replaced")
	}
	equal(t, changesOf(t, "source: before\nplan: plan.json"), "leaving: destroyed replaced")

	// The machine's own attribute only follows the address that a join had already given it.
	equal(t, changesOf(t, "source: after-refresh\nsince: after"), "")
}

func TestAMachineThatKeepsItsIDMayStillBeReplaced(t *testing.T) {
	azure := func(id string) string {
		return testkit.StateIn("4", testkit.Resource("azurerm_linux_virtual_machine.a",
			`{"id":"/vms/a","name":"a","private_ip_address":"10.0.0.1","virtual_machine_id":"`+id+`"}`))
	}
	inFolder(t, map[string]string{
		"old": azure("1"), "new": azure("2"),
		"built": sample("openstack-rebuilt-before.tfstate"), "rebuilt": sample("openstack-rebuilt-after.tfstate"),
	})

	equal(t, changesOf(t, "source: new\nsince: old"), "replaced: a; gone: a")
	equal(t, changesOf(t, "source: rebuilt\nsince: built"), "replaced: app1; gone: app1")
}

func TestAJoinInOneStateChangesAHostOfAnother(t *testing.T) {
	inFolder(t, map[string]string{
		"app": testkit.StateIn("4", testkit.Resource("aws_instance.a", `{"id":"i-1","private_ip":"10.0.0.1"}`),
			testkit.Resource("aws_instance.b", `{"id":"i-2","private_ip":"10.0.0.2"}`)),
		"old": testkit.StateIn("4"),
		"net": testkit.StateIn("4", testkit.Resource("aws_eip.a", `{"instance":"i-1","public_ip":"192.0.2.1"}`)),
	})

	const states = "states: [app=app, net=net]\njump: aws_instance_a\n"
	equal(t, changesOf(t, states+"since: {net: old}"), "updated: aws_instance_a")
	equal(t, changesOf(t, states+"since: app=none"), "created: aws_instance_a aws_instance_b")
}

func TestAnEarlierStateNeedNotFitTheConfig(t *testing.T) {
	inFolder(t, map[string]string{
		"old": testkit.StateOf(nil),
		"new": testkit.StateOf(
			object{"ips": []string{"192.0.2.1"}, "secret": "s"},
			testkit.DecodeObject(
				`{"type":"aws_instance","name":"a","instances":[{"attributes":{"id":"1","private_ip":"10.0.0.1"}}]}`,
			),
		),
	})

	equal(t, changesOf(t, `
source: new
since: old
only: [ips, id]
release: secret
expect: {ips: list(string)}
attributes: {id: aws_instance.a.id}
hosts: [output: ips, resources: aws_instance.a]`), "created: 192.0.2.1 aws_instance_a")

	// Nor need the state that a destroy leaves have any host.
	a, c := configured(t, "source: old\nsince: new")
	equal(t, testkit.Must(a.Inventory(t.Context(), c)).Empty, nil)
}

func TestABaselineHoldsNoSecretThoughTheConfigReleasesIt(t *testing.T) {
	state := func(password string) string {
		return testkit.StateOf(
			object{"secret": password, "secret_nodes": object{"a": object{"ip": "10.0.0.2", "token": password}}},
			testkit.DecodeObject(`{"type":"aws_instance","name":"a","instances":[{"attributes":{"id":"1","private_ip":"10.0.0.1",
				"tags":{"Name":"`+testkit.Canary+`"},"user_data":"`+password+`"},
				  "sensitive_attributes":[[{"type":"get_attr","value":"tags"}]]}]}`),
		)
	}

	for settings, want := range map[string]string{
		"sensitive: true\nhosts: [{resources: aws_instance, vars: {script: user_data}}]":   "updated: " + testkit.Canary,
		"release: [script]\nhosts: [{resources: aws_instance, vars: {script: user_data}}]": "updated: aws_instance_a",
		"release: [secret_nodes]\nhosts: [output: secret_nodes]":                           "updated: a",
	} {
		inFolder(t, map[string]string{"old": state(testkit.Canary + "-old"), "new": state(testkit.Canary + "-new")})
		if text := saveBaseline(t, "source: old\n"+settings); strings.Contains(text, testkit.Canary) {
			t.Errorf("with %q there is a secret in %s", settings, text)
		}

		equal(t, changesOf(t, "source: old\nsince: baseline.json\n"+settings), "")
		equal(t, changesOf(t, "source: new\nsince: baseline.json\n"+settings), want)
	}
}

// fleetMember is one machine of the property test.
type fleetMember struct{ reference, identity, name, role, address, noise string }

func fleetState(fleet []fleetMember, random *rand.Rand) string {
	var instances []testkit.Instance
	for _, i := range random.Perm(len(fleet)) {
		m := fleet[i]
		attributes := object{
			"tags":       object{"Name": m.name, "Role": m.role},
			"private_ip": m.address,
			"id":         m.identity,
			"ami":        m.noise,
		}
		if strings.HasPrefix(m.reference, "google") {
			// Its ID is made of names, and so survives a replacement.
			attributes = object{
				"name": m.name, "labels": object{"Role": m.role}, "id": "zones/a/" + m.name, "instance_id": m.identity,
				"network_interface": []object{{"network_ip": m.address}}, "description": m.noise,
			}
		}
		instances = append(instances, testkit.Resource(m.reference, testkit.Encode(attributes)))
	}
	return testkit.StateIn("4", instances...)
}

func TestADifferenceNamesExactlyTheChangesThatWereMade(t *testing.T) {
	const rules = "group_by: [tags.Role, resource]\n"
	inFolder(t, nil)

	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		count := 0
		fresh := func(prefix string) string {
			count++
			return fmt.Sprint(prefix, count)
		}
		newMember := func() fleetMember {
			kind := []string{"aws_instance.", "google_compute_instance."}[random.IntN(2)]
			return fleetMember{
				fresh(kind + "r"),
				fresh("i-"),
				fresh("host"),
				"web",
				fmt.Sprintf("10.0.%d.%d", count/200, count%200+1),
				"",
			}
		}

		var before, after []fleetMember
		var want []string
		for range 1 + random.IntN(30) {
			m := newMember()
			old, kind := m, ""
			kindOf, _, _ := strings.Cut(m.reference, ".")

			switch random.IntN(10) {
			case 0:
				after, want = append(after, m), append(want, m.name+" created")
				continue
			case 1:
				before, want = append(before, m), append(want, m.name+" gone")
				continue
			case 2:
				m.identity, kind = fresh("i-"), "replaced"
			case 3:
				m.name, kind = fresh("host"), "updated"
			case 4:
				m.role, kind = "db", "updated"
			case 5:
				m.reference, m.address, kind = fresh(kindOf+".r"), newMember().address, "updated"
			case 6:
				m.reference, kind = fresh(kindOf+".r"), "moved"
			case 7:
				// A new machine takes the reference that this one moves away from.
				other := newMember()
				other.reference, m.reference, kind = m.reference, fresh(kindOf+".r"), "moved"
				after, want = append(after, other), append(want, other.name+" created")
			case 8:
				m.noise = "no variable has this"
			}

			before, after = append(before, old), append(after, m)
			if kind != "" {
				want = append(want, m.name+" "+kind)
			}
		}

		keeper := newMember()
		testkit.Write("before", fleetState(append(before, keeper), random))
		testkit.Write("after", fleetState(append(after, keeper), random))
		saveBaseline(t, rules+"source: before")

		for _, base := range []string{"before", "baseline.json"} {
			a, c := configured(t, rules+"source: after\nsince: "+base)
			var got []string
			for _, host := range testkit.Must(a.Diff(t.Context(), c)).Hosts {
				got = append(got, host.Name()+" "+string(host.Kind))
			}
			if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
				t.Errorf("seed %d, since %s:\n got %q\nwant %q", seed, base, got, want)
			}
		}
	}
}
