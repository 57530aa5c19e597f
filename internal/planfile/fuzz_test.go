package planfile

import (
	"encoding/json"
	"testing"
)

// FuzzPlan holds that a plan which is accepted gives two states that are JSON.
func FuzzPlan(f *testing.F) {
	f.Add([]byte(`{"format_version":"1.2","planned_values":{},
		"output_changes":{"a":{"actions":["update"],"before":1,"after":[2],"after_unknown":[true],"after_sensitive":false}},
		"prior_state":{"values":{"outputs":{"a":{"value":1}},"root_module":{"child_modules":[{"resources":[
			{"address":"module.m.t.n[0]","mode":"managed","type":"t","name":"n","index":0,"values":{"id":"1"}}]}]}}},
		"resource_drift":[{"address":"t.gone","change":{"actions":["delete"],"before":{"id":"2"}}}],
		"resource_changes":[{"address":"module.m.t.n[0]","previous_address":"t.old[\"a\"]","type":"t","name":"n",
			"change":{"actions":["delete","create"],"before":{"id":"1"},"after":{},"after_unknown":{"id":true},
				"after_sensitive":{},"importing":{"id":"1"}}}]}`))

	f.Fuzz(func(t *testing.T, text []byte) {
		plan, err := Parse(text)
		if err != nil {
			return
		}
		sides, err := plan.Sides()
		if err != nil {
			return
		}

		sides.Forecast()
		if before, after := sides.Before(), sides.After(); !json.Valid(before) || !json.Valid(after) {
			t.Errorf("it gives %s and %s", before, after)
		}
	})
}
