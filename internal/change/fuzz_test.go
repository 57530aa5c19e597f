package change

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
)

// FuzzBaseline gives any states the right checksum, and holds that what is accepted can be compared with today's.
func FuzzBaseline(f *testing.F) {
	now := &State{
		Lineage: "l", Outputs: []Output{{Name: "a", Value: []byte(`[1]`)}},
		Hosts: []Host{{
			Name: "web", Reference: "t.n", Type: "t", ID: "i-1", Groups: []string{"g"},
			Variables: map[string]json.RawMessage{"v": []byte(`{"k":"x"}`)},
		}},
	}
	seed, _ := marshal([]stateV1{storeState(now)})
	f.Add(seed)
	f.Add([]byte(`[{"secret_outputs":["a"],"hosts":[{"name":"web","secret_variables":["v"]}],` +
		`"secrets":{"iterations":1}},null]`))

	f.Fuzz(func(t *testing.T, states []byte) {
		var compact bytes.Buffer
		_ = json.Compact(&compact, states)
		text := fmt.Appendf(nil, `{"%s":1,"checksum":"%s","states":%s}`, baselineKey, checksum(compact.Bytes()), states)

		baseline, err := ParseBaseline(text)
		if err != nil {
			return
		}
		if _, err := ParseBaseline(text[:len(text)-1]); err == nil || !IsBaseline(text) {
			t.Fatal("a baseline is not known for one, or passes when cut off")
		}

		if pairs, err := baseline.Pairs([]*State{now}); err == nil {
			Compare(pairs, func(string, json.RawMessage) bool { return false })
		}
	})
}
