package inventory_test

import (
	"os"
	"testing"

	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// awkward has a state from testdata, called s.
func awkward(t *testing.T, name string) estate {
	return newEstate(t, map[string]string{"s": string(testkit.Must(os.ReadFile("testdata/" + name + ".tfstate")))})
}

func TestAwkwardAddresses(t *testing.T) {
	for name, c := range map[string]struct {
		config string
		want   object
	}{
		"scaleway":           {"", object{"api": "192.0.2.12"}},
		"gce-from-template":  {"", object{"a": "192.0.2.13"}},
		"lxd":                {"", object{"web": "192.0.2.7"}},
		"telmate-lxc-guest":  {"", object{"ok": "203.0.113.1", "ct1": "192.168.1.50"}},
		"vsphere-old":        {"", object{"old1": "10.0.0.9"}},
		"telmate-second-nic": {"", object{"r1": "10.9.0.2"}},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, awkward(t, name).list("source: s\n"+c.config).Addresses(), c.want)
		})
	}
}

func TestEveryKnownTypeIsAHost(t *testing.T) {
	equal(t, len(awkward(t, "unknown-type-silent").list("source: s").Hosts()), 2)
}

func TestAStateWithResourcesIsNotCalledDestroyed(t *testing.T) {
	for _, format := range []string{"4", "3", "show"} {
		newEstate(t, map[string]string{"s": testkit.StateIn(format, resource("aws_vpc.a", `{"id":"v"}`))}).
			refuses("source: s", outputs.ErrNoOutput, "it has resources")
	}
}

func TestGoogleTagsCountBesideLabels(t *testing.T) {
	equal(t, awkward(t, "gce-network-tags-with-labels").list("source: s\ngroup_by: tags").Group("tags_staging"), "a b")
}

func TestAProxmoxTemplateIsNoHost(t *testing.T) {
	proxmox := awkward(t, "bpg-template")
	equal(t, testkit.KeysOf(proxmox.list("source: s").Hosts()), []string{"k1"})

	const asked = "source: s\nhosts: [{resources: proxmox_virtual_environment_vm, where: {template: [true, false, null]}}]"
	equal(t, len(proxmox.list(asked).Hosts()), 2)
}

func TestABlankAzurePublicIPIsNoAddress(t *testing.T) {
	azure := awkward(t, "azure-blank-public-ip")
	private := azure.list("source: s\naddress: private").Addresses()

	for _, config := range []string{"source: s", "source: s\naddress: public"} {
		found, warnings := azure.listWithWarnings(config)
		for name, address := range private {
			equal(t, found.Addresses()[name], name+".no-address.invalid")
			equal(t, found.Host(name)["tfout_private_ip"], address)
		}
		testkit.Has(t, warnings, "unreachable", "blank until a refresh")
	}
}

func TestANameThatIsSeveralAddresses(t *testing.T) {
	awkward(t, "joined-addresses").refuses("source: s", nil, "ansible_host.all", "is not one address")
}

func TestAnIPv6HostIsNamedWithoutBrackets(t *testing.T) {
	built := testkit.Must(awkward(t, "bracketed-ipv6").build("source: s\nhosts: [output: ips]"))
	testkit.Has(t, string(testkit.Must(built.SSHConfig())), "Host 2001:db8::10\n")
	testkit.Has(t, string(testkit.Must(format.InventoryYAML(built.Inventory))), `"2001:db8::10":`)
}

func TestDeclaredVariablesGetNamesThatAnsibleAccepts(t *testing.T) {
	found := awkward(t, "variable-names").list("source: s")
	equal(t, testkit.KeysOf(found.Host("web1.example.com")), []string{
		"ansible_connection", "ansible_python_interpreter", "my_var", "tf_none", "tfout_resource", "tfout_state",
	})
	equal(t, found["web"].(object)["vars"], object{"g_x": "1"})

	declaredPair(t, object{"a-b": "1", "a_b": "2"}, nil).refuses("source: s", nil, "would both be the variable a_b")
	secret := declaredPair(t, object{"ansible-password": canary}, nil).list("source: s")
	equal(t, secret.AllVars()["tfout_withheld"], []any{"bastion.ansible_password"})
}

func TestEverySuggestedOutputWorks(t *testing.T) {
	t.Run("a subnet is not suggested", func(t *testing.T) {
		equal(t, testkit.Must(awkward(t, "hint-that-fails").build("source: s")).AddressLike, []string(nil))
	})
	t.Run("the others give hosts", func(t *testing.T) {
		shapes := newEstate(t, map[string]string{"s": testkit.StateOf(testkit.HostOutputs())}).allowing("output.web_ips")
		suggested := testkit.Must(shapes.build("source: s")).AddressLike
		if len(suggested) < 3 {
			t.Fatalf("only %v were suggested", suggested)
		}
		for _, name := range suggested {
			if len(shapes.list("source: s\nhosts: [{output: "+name+"}]").Hosts()) == 0 {
				t.Errorf("%s gives no host", name)
			}
		}
	})
}

func TestJSONInAVariableStaysText(t *testing.T) {
	equal(t, awkward(t, "json-in-host-variable").list("source: s").Host("w1")["disks"], `{"data":20}`)
}

func TestAnUnknownTypeGetsARuleThatWorks(t *testing.T) {
	unknown := newEstate(t, map[string]string{"s": testkit.StateIn("4",
		resource("acme_server.a", `{"hostname":"a","gateway":"10.0.0.1","nics":[{"ip":"10.0.0.2","public":"192.0.2.2"}]}`),
		resource("acme_server.b", `{"hostname":"b","gateway":"10.0.0.1","nics":[{"ip":"10.0.0.3","public":"192.0.2.3"}]}`),
		resource("acme_db_instance.a", `{"name":"db","ip":"10.0.0.4"}`),
		resource("acme_vm.off", `{"name":"off"}`))})

	var warned string
	unknown.warn = func(warning string) { warned += warning }
	built, err := unknown.build("source: s")
	testkit.Has(t, warned, "acme_server looks like a machine", built.Lookalikes[0].Rule)
	testkit.Fails(t, err, outputs.ErrNoOutput, "acme_server")
	equal(t, len(built.Lookalikes), 1)
	equal(t, built.Lookalikes[0].Count, 2)
	equal(t, unknown.list("source: s\nhosts: ["+built.Lookalikes[0].Rule+"]").Addresses(),
		object{"a": "192.0.2.2", "b": "192.0.2.3"})
}

func TestTheRealAWSProvidersMachines(t *testing.T) {
	for _, file := range []string{"terraform-aws-provider.tfstate", "terraform-aws-provider.show.json"} {
		aws := newEstate(t, map[string]string{"s": testkit.Fixture(file)})
		equal(t, len(aws.list("source: s").Hosts()), 6)
	}
}
