package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func TestAMarkedValueIsNotShownThroughItsTwin(t *testing.T) {
	const quoted = `"` + canary + `"`
	for name, c := range map[string]struct {
		machine  testkit.Instance
		withheld []any
	}{
		"OpenStack tags": {
			resource("openstack_compute_instance_v2.a",
				`{"name":"a","access_ip_v4":"10.0.0.1","tags":[`+quoted+`],"all_tags":["x",`+quoted+`]}`).Marking("tags"),
			[]any{"a.tfout_tags"},
		},
		"Proxmox user": {
			resource("proxmox_vm_qemu.a", `{"name":"a","ssh_host":"10.0.0.1","ciuser":`+quoted+`,"ssh_user":`+quoted+`}`).
				Marking("ciuser"),
			[]any{"a.ansible_user"},
		},
		"Azure name and ID": {
			resource("azurerm_linux_virtual_machine.a",
				`{"name":`+quoted+`,"computer_name":`+quoted+`,"id":"/virtualMachines/`+canary+`",
				"network_interface_ids":["/nic/`+canary+`-nic"]}`).Marking("name"),
			[]any{"azurerm_linux_virtual_machine_a.tfout_id"},
		},
		"terraform_data": {
			resource("terraform_data.a", `{"input":`+quoted+`,"output":`+quoted+`,"triggers_replace":"10.0.0.1"}`).
				Marking("input"),
			[]any{"terraform_data_a.copy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			nic := resource("azurerm_network_interface.a", `{"id":"/nic/`+canary+`-nic","private_ip_address":"10.0.0.1"}`)
			rules := "source: s\nhosts: [resources: '*']\n"
			if name == "terraform_data" {
				rules = "source: s\nhosts: [{resources: terraform_data, address: triggers_replace, vars: {copy: output}}]\n"
			}
			machine := oneState(t, c.machine, nic)

			found := machine.list(rules)
			equal(t, found.AllVars()["tfout_withheld"], c.withheld)
			equal(t, found.Host(found.Group("tfout"))["ansible_host"], "10.0.0.1")
			testkit.Has(t, testkit.Encode(machine.list(rules+"sensitive: true")), canary)
		})
	}
}

func TestMarkedNamesAndAddresses(t *testing.T) {
	t.Run("marked tags give no name, and cannot give a group", func(t *testing.T) {
		machine := oneState(t, webServer("10.0.0.1").Marking("tags"))
		equal(t, machine.list("source: s").Addresses(), object{"aws_instance_web": "10.0.0.1"})

		machine.refuses("source: s\ngroup_by: tags.Name", nil, "group_by tags.Name", "is marked sensitive")
		machine.refuses("source: s\ngroup_by: tags_all", nil, "holds the secret aws_instance.web.tags")
		machine.refuses("source: s\nhosts: [{resources: aws_instance, name: tags.Name}]", nil, "the name of aws_instance.web")
	})

	t.Run("a marked address", func(t *testing.T) {
		oneState(t, webServer("10.0.0.1").Marking("private_ip")).refuses("source: s", nil, "marked sensitive")
	})
	t.Run("an address that another resource marks", func(t *testing.T) {
		machine := oneState(t, resource("aws_instance.a", `{"id":"i","public_ip":"192.0.2.1","private_ip":"10.0.0.1"}`),
			resource("aws_eip.a", `{"instance":"i","public_ip":"192.0.2.1"}`).Marking("public_ip"))
		machine.refuses("source: s", nil, "marked sensitive")

		found := machine.list("source: s\naddress: private")
		equal(t, found.AllVars()["tfout_withheld"], []any{"aws_instance_a.tfout_public_ip"})
		equal(t, strings.Contains(testkit.Encode(found), "192.0.2.1"), false)
	})
}

func TestEachSpellingOfAVariableReleasesIt(t *testing.T) {
	const rules = "source: s\nhosts: [{resources: aws_instance, vars: {key-name: key_name}}]\n"
	machines := oneState(t,
		resource("aws_instance.a", `{"private_ip":"10.0.0.1","tags":{"Name":"web"},"key_name":"k"}`).Marking("key_name"),
		resource("aws_instance.b", `{"private_ip":"10.0.0.2","tags":{"Name":"db"},"key_name":"k"}`).Marking("key_name"))
	equal(t, machines.list(rules).AllVars()["tfout_withheld"], []any{"db.key_name", "web.key_name"})

	for name, withheld := range map[string]any{"web.key_name": []any{"db.key_name"}, "key_name": nil, "key-name": nil} {
		found := machines.list(rules + "release: " + name)
		equal(t, []any{found.Host("web")["key_name"], found.AllVars()["tfout_withheld"]}, []any{"k", withheld})
	}

	equal(t, machines.list(rules + "release: web.ansible_host").Host("web")["key_name"], nil)
	machines.refuses(rules+"release: web.key_nmae", outputs.ErrNoOutput, `did you mean "web.key_name"`)
}

func TestASecretAddressInAVariable(t *testing.T) {
	const rules = "source: s\nhosts: [{resources: aws_instance, vars: {ansible_host: private_dns}}]\n"
	machine := oneState(t, resource("aws_instance.a", `{"private_dns":"a.internal"}`).Marking("private_dns"))

	machine.refuses(rules, nil, "the ansible_host variable", "--release aws_instance_a.ansible_host")
	equal(t, machine.list(rules+"release: ansible_host").Addresses(), object{"aws_instance_a": "a.internal"})
}

func TestSecretsInsideAnOutputsHosts(t *testing.T) {
	e := newEstate(t, map[string]string{
		"net": testkit.StateOf(object{"secret": canary, "secret_passwords": []string{"p"}}),
		"s": testkit.StateOf(object{
			"nodes": object{"a": object{"ip": "10.0.0.1", "ansible_password": "p", "url": "https://u:" + canary + "@h"}},
			"ips":   []string{"10.0.0.1"}, "by_key": object{canary: "10.0.0.1"}, "plain": []string{canary},
			"named": []object{{"ip": "10.0.0.1", "name": canary}}, "fields": []object{{"ip": "10.0.0.1", canary: 1}},
			"address": []object{{"ip": canary, "private_ip": "10.0.0.1"}},
		}),
	})
	const states = "states: [net, s]\n"

	found := e.list(states + "hosts: [output: nodes]")
	equal(t, found.Addresses(), object{"a": "10.0.0.1"})
	testkit.Has(t, testkit.Encode(found.AllVars()["tfout_withheld"]), `"a.ansible_password"`, `"a.url"`, `"nodes"`)

	for _, output := range []string{"by_key", "plain", "named", "fields", "address"} {
		e.refuses(states+"hosts: [output: "+output+"]", nil, "holds the secret secret of net")
	}

	const zipped = states + "hosts: [{output: ips, zip: {ansible_password: secret_passwords}}]\n"
	e.refuses(zipped, nil, "--release secret_passwords")
	equal(t, e.list(zipped + "release: secret_passwords").Host("10.0.0.1")["ansible_password"], "p")
}

// This many machines fill several batches and need several workers, so the race detector sees both.
func TestManySecretsAndHosts(t *testing.T) {
	const count = 2500
	secrets, machines := object{}, make([]testkit.Instance, count)
	for i := range machines {
		secrets[fmt.Sprint("secret_", i)] = fmt.Sprintf("%s-%04d", canary, i)
		note := "nothing"
		if i%2 == 0 {
			note = fmt.Sprintf("pw=%s-%04d;", canary, i)
		}
		machines[i] = resource("aws_instance.a",
			fmt.Sprintf(`{"private_ip":"10.0.%d.%d","tags":{"Name":"h%d","Note":%q}}`, i/250, i%250+1, i, note)).At("", i)
	}
	e := newEstate(t, map[string]string{"net": testkit.StateOf(secrets), "s": testkit.StateIn("4", machines...)})

	found := e.list("states: [net, s]")
	equal(t, len(found.Hosts()), count)
	equal(t, len(found.AllVars()["tfout_withheld"].([]any)), count+count/2)
	equal(t, found.Host("h1")["tfout_tags"], object{"Name": "h1", "Note": "nothing"})
	equal(t, found.Host("h2")["tfout_tags"], object{"Name": "h2"})
}
