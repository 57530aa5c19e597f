package query

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

func TestAnAddressMatchesOnlyWhole(t *testing.T) {
	for needle, texts := range map[string]map[string]bool{
		"10.0.0.1": {
			"10.0.0.1": true, "http://10.0.0.1:80/": true, "10.0.0.1/32": true, "at 10.0.0.1.": true, "10.0.0.12,10.0.0.1": true,
			"10.0.0.12": false, "110.0.0.1": false, "10.0.0.1.5": false, "5.10.0.0.1": false,
		},
		"10.0.0.0/1": {"10.0.0.0/1": true, "10.0.0.0/16": false},
		"fd00::1":    {"[fd00::1]:22": true, "fd00::1a": false, "fd00::1:2": false},
		"sg-1":       {"sg-12": true, "SG-1": false},
	} {
		for text, want := range texts {
			if NewNeedle(needle).isIn(text) != want {
				t.Errorf("%q in %q: want %t", needle, text, want)
			}
		}
	}
}

func TestASearchSeesOnlyWhatIsPublic(t *testing.T) {
	const text = `a<b "é"`
	quoted := testkit.Encode(text)
	state := testkit.StateOf(testkit.Object{"secret": "hidden " + text, "list": []any{1, text}},
		testkit.DecodeObject(`{"type":"vm","name":"a","instances":[
			{"index_key":"x","attributes":{"tags":{"a.b":`+quoted+`,"marked":"m `+quoted[1:]+`},
			  "copy":"hidden `+quoted[1:]+`,"n":5},
				"sensitive_attributes":[[{"type":"get_attr","value":"tags"},{"type":"index","value":"marked"}]]},
			{"index_key":"x","deposed":"old","attributes":{"name":`+quoted+`}}]}`))

	needle := NewNeedle(text)
	read := estatekit.Read(estate.Entry{}, strings.ReplaceAll(state, "<", `\u003c`), &Searcher{Needle: needle})
	var references []string
	for _, hit := range testkit.Must(Gather([]*estate.State{read}, estate.Filter{})).Search(needle) {
		references = append(references, hit.Reference)
	}
	testkit.Equal(t, references, []string{"list[1]", `vm.a["x"].tags["a.b"]`})
}

func BenchmarkSearchPassesOver(b *testing.B) {
	attributes := "{" + strings.Repeat(`"some_setting":"a typical value",`, 50) + `"id":"i-1"}`
	searcher, resource := Searcher{Needle: NewNeedle("10.0.0.1")}, outputs.Resource{Attributes: []byte(attributes)}
	for b.Loop() {
		testkit.Check(searcher.Visit(resource))
	}
}
