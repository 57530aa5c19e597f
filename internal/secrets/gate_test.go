package secrets

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

func gateFor(policy estate.Policy, release string) (Gate, []*estate.Value) {
	policy.Prefix = "p_"
	states := []*estate.State{estatekit.With(estate.Entry{Group: "prod", Name: "net", Policy: policy}, "!pw=1", "vpc=2")}
	NewJudge(states)
	return testkit.Must(NewGate(states, strings.Fields(release))), states[0].Values
}

func TestAllows(t *testing.T) {
	ownRelease := func(name string) estate.Policy { return estate.Policy{Filter: estate.Filter{Release: []string{name}}} }
	all, refused, unreleased := []Use{Shown, Used, Hidden}, []Use{Hidden}, []Use{Used, Hidden}

	for name, c := range map[string]struct {
		policy  estate.Policy
		release string
		want    []Use
	}{
		"by default":             {want: unreleased},
		"sensitive: true":        {policy: estate.Policy{Sensitive: estate.ReleaseAll}, want: all},
		"sensitive: false":       {policy: estate.Policy{Sensitive: estate.WithholdAll}, want: refused},
		"a closer release":       {estate.Policy{Sensitive: estate.WithholdAll}, "p_pw", all},
		"a closer refusal":       {estate.Policy{Sensitive: estate.WithholdAll, IgnoresRelease: true}, "p_pw", refused},
		"the reported name":      {release: "prod.net.p_pw", want: all},
		"a glob":                 {release: "p_*", want: unreleased},
		"a state's name":         {release: "net", want: unreleased},
		"the call, unprefixed":   {release: "pw", want: unreleased},
		"the entry, unprefixed":  {policy: ownRelease("pw"), want: all},
		"the entry, as reported": {policy: ownRelease("prod.net.p_pw"), want: all},
	} {
		t.Run(name, func(t *testing.T) {
			gate, values := gateFor(c.policy, c.release)

			var allowed []Use
			for _, use := range []Use{Shown, Used, Masked, Hidden} {
				if gate.Allows(values[0], use) {
					allowed = append(allowed, use)
				}
				testkit.Equal(t, gate.Allows(values[1], use), true)
			}
			testkit.Equal(t, allowed, c.want)
		})
	}
}

func TestCheckNames(t *testing.T) {
	check := func(ofEntry, ofCall string) error {
		gate, values := gateFor(estate.Policy{Filter: estate.Filter{Release: strings.Fields(ofEntry)}}, ofCall)
		return gate.CheckNames(slices.Values(values))
	}

	testkit.Equal(t, check("pw p_vpc", "net.p_vpc *.p_pw"), nil)
	testkit.Fails(t, check("absent", ""), outputs.ErrNoOutput, `nothing named "absent"`)
	testkit.Fails(t, check("", "net.p_wp"), outputs.ErrNoOutput, `did you mean "net.p_pw"`)
	testkit.Fails(t, check("", "p_*"), outputs.ErrNoOutput, "a glob releases nothing")
}

func TestTheNoticeSaysHowToRelease(t *testing.T) {
	gate, values := gateFor(estate.Policy{}, "")
	_, withheld := gate.Split(values, Shown)

	log := &note.Log{Spell: fault.AsFlag}
	NoteWithheld(log.Add, withheld)
	NoteWithheld(log.Add, nil)
	testkit.Equal(t, log.Texts(note.Remark),
		[]string{"withheld as sensitive: prod.net.p_pw (--sensitive or --release NAME releases them)"})
}
