//go:build linux && bench

package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/testkit"
)

// layout is one way in which the same state can be written.
type layout struct {
	name, state string
	// hasGoals is false for one that is only reported.
	hasGoals bool
}

// largeStates has 30,000 instances in each layout.
var largeStates = sync.OnceValue(func() []layout {
	indented := testkit.LargeState(50, 30_000)
	var compact bytes.Buffer
	check(json.Compact(&compact, []byte(indented)))

	const policy = `"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":[\"s3:Get*\"]}]}"`
	escaped := strings.NewReplacer(`"some-typical-value"`, policy, `"arn:aws:ec2:eu-west-1:123456789012:x"`, policy)
	return []layout{
		{"indented", indented, true}, {"compact", compact.String(), true},
		{"escaped", escaped.Replace(compact.String()), false},
	}
})

func sizeOf(state string) string { return fmt.Sprintf("%.1f MB", float64(len(state))/1e6) }

// asShown lays a state out as `terraform show -json` does, which itself would need the provider.
func asShown(state string) string {
	var raw struct {
		Outputs   map[string]object
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes json.RawMessage }
		}
	}
	check(json.Unmarshal([]byte(state), &raw))

	var resources []object
	for _, r := range raw.Resources {
		resources = append(resources, object{
			"address": r.Type + "." + r.Name, "mode": "managed", "type": r.Type, "name": r.Name, "schema_version": 1,
			"values": r.Instances[0].Attributes, "sensitive_values": object{"tags": object{}, "tags_all": object{}},
		})
	}
	for _, output := range raw.Outputs {
		output["sensitive"] = false
	}

	values := object{"outputs": raw.Outputs, "root_module": object{"resources": resources}}
	return string(must(json.Marshal(object{"format_version": "1.0", "terraform_version": "1.11.5", "values": values})))
}
