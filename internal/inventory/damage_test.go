package inventory_test

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// stateEndingIn is larger than what is always checked in full. Its last machine has these attributes.
func stateEndingIn(attributes string) map[string]string {
	state := testkit.StateIn("4",
		resource("aws_instance.a", `{"private_ip":"10.0.0.1","user_data":"`+strings.Repeat("x", 600_000)+`"}`),
		resource("aws_instance.b", `{"replaced":0}`))
	return map[string]string{"s": strings.Replace(state, `{"replaced":0}`, attributes, 1)}
}

func TestWhatAHostUsesIsCheckedInFull(t *testing.T) {
	for _, attributes := range []string{
		`{"private_ip":"10.0.0.2","tags":{"Name":web}}`, `{"private_ip":"10.0.0.2\x"}`, `{"ami" "private_ip":"10.0.0.2"}`,
		`{"ami":"a" "private_ip":"10.0.0.2"}`, `{"ami":1"private_ip":"10.0.0.2"}`, `{"ami":,"private_ip":"10.0.0.2"}`,
		`{"private_ip":"10.0.0.2",}`, `{"private_ip":"10.0.0.2"]`, "{\"private_ip\":\"10.0.0.2\",\"id\":\"\xff\"}",
	} {
		t.Run(attributes, func(t *testing.T) {
			_, err := newEstate(t, stateEndingIn(attributes)).build("source: s")
			testkit.Fails(t, err, nil, "invalid JSON in the attributes of aws_instance.b")
		})
	}
}

func TestOnlyVerifyChecksWhatNoHostUses(t *testing.T) {
	e := newEstate(t, stateEndingIn(`{"monitoring":tru,"private_ip":"10.0.0.2"}`))
	equal(t, len(e.list("source: s").Hosts()), 2)

	_, err := e.build("source: s\nverify: true")
	testkit.Fails(t, err, nil, "invalid JSON at byte")
}
