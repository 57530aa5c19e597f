package plugin

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func askForGroups(t *testing.T, files map[string]string, request string) (testkit.Object, error) {
	server := newServer(t)
	for name, content := range files {
		testkit.Write("vars/"+name, content)
	}

	request = `{"files": ` + testkit.Encode(testkit.KeysOf(files)) + ", " + request[1:]
	answer, err := server.Answer(t.Context(), "vars", Protocol, fromAnsible(request))
	if err != nil {
		return nil, err
	}
	return testkit.DecodeObject(string(answer)), nil
}

func TestEachGroupHasItsOwnReply(t *testing.T) {
	const source = "source: ../s.tfstate\n"
	answer := testkit.Must(askForGroups(t, map[string]string{
		"web.json": `{"source": "../s.tfstate"}`, "done": source, "wbe.yml": source, "web.yml~": "", "prod.tfbackend": "",
		"hosts.yml": source + "hosts: []", "entry.yml": "states: [{source: ../s.tfstate, group: g}]", "bare.yml": "only: a",
	}, `{"folder": "vars", "groups": ["web", "done", "hosts", "entry", "bare"], "done": ["done"]}`))

	groups := answer["groups"].(testkit.Object)
	testkit.Equal(t, testkit.KeysOf(groups), []string{"bare", "entry", "hosts", "web"})
	testkit.Equal(t, groups["web"].(testkit.Object)["secrets"], []any{testkit.Canary})
	testkit.Has(t, fmt.Sprint(groups["web"]), "plain:a", "groups arrives as tf_groups")
	testkit.Has(t, fmt.Sprint(groups["hosts"]), "hosts.yml:2: hosts: this key is for an inventory")
	testkit.Has(t, fmt.Sprint(groups["entry"]), "group: this key is for an inventory")
	testkit.Has(t, fmt.Sprint(groups["bare"]), "bare.yml names no state")

	testkit.Equal(t, answer["unread"], []any{"wbe"})
	testkit.Equal(t, len(answer["warnings"].([]any)), 1)
	testkit.Has(t, fmt.Sprint(answer["warnings"]), "wbe.yml names no group", "did you mean web?")
}

func TestTwoFilesForOneGroup(t *testing.T) {
	_, err := askForGroups(t, map[string]string{"web.yml": "", "web.yaml": ""}, `{"folder": "vars", "groups": ["web"]}`)
	testkit.Fails(t, err, nil, "both for the group web")
}

func TestThePluginIsAskedToDecrypt(t *testing.T) {
	const ciphertext = "$ANSIBLE_VAULT;1.1;AES256"
	reply := func(vault string) string {
		return testkit.Encode(testkit.Must(askForGroups(t, map[string]string{"web.yml": "source: !vault " + ciphertext},
			`{"folder": "vars", "groups": ["web"], "_vault": `+vault+`}`)))
	}

	testkit.Equal(t, reply(`{}`), `{"decrypt":["`+ciphertext+`"]}`)
	testkit.Has(t, reply(`{"`+ciphertext+`": "../s.tfstate"}`), `"plain":"a"`)
	testkit.Has(t, reply(`{"`+ciphertext+`": null}`), "web.yml:1: source: Ansible has no vault password")
}
