//go:build linux && bench

package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// benchState is laid out as Terraform writes it, at about 3.2 kB an instance.
func benchState(outputs, instances int) string {
	var text strings.Builder
	text.WriteString("{\n  \"version\": 4,\n  \"terraform_version\": \"1.11.5\",\n  \"serial\": 1,\n" +
		"  \"lineage\": \"bench\",\n  \"outputs\": {")
	for i := range outputs {
		value, kind := fmt.Sprintf(`"vpc-%017x"`, i), `"string"`
		if i%5 == 0 {
			value, kind = fmt.Sprintf(`["10.0.%d.0/24", "10.1.%[1]d.0/24"]`, i%256), `["list", "string"]`
		}
		fmt.Fprintf(&text, "%s\n    \"output_%06d\": {\n      \"value\": %s,\n      \"type\": %s\n    }",
			map[bool]string{true: ","}[i > 0], i, value, kind)
	}

	text.WriteString("\n  },\n  \"resources\": [")
	var filler string
	for i := range 47 {
		filler += fmt.Sprintf("            \"setting_number_%02d\": %s,\n", i,
			[]string{`"some-typical-value"`, "null", "false", "[]", `"arn:aws:ec2:eu-west-1:123456789012:x"`}[i%5])
	}

	for i := range instances {
		tags := fmt.Sprintf("{\n              \"Name\": \"node-%d\",\n              \"Role\": \"role-%d\",\n"+
			"              \"Stage\": \"prod\"\n            }", i, i%7)
		fmt.Fprintf(&text, `%s
    {
      "mode": "managed",
      "type": "aws_instance",
      "name": "node_%d",
      "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
      "instances": [
        {
          "schema_version": 1,
          "attributes": {
            "availability_zone": "eu-west-1a",
            "id": "i-%017[2]x",
            "primary_network_interface_id": "eni-%017[2]x",
            "private_ip": "10.0.%d.%d",
            "public_ip": "198.18.%[3]d.%[4]d",
%s            "tags": %s,
            "tags_all": %[6]s
          },
          "sensitive_attributes": []
        }
      ]
    }`, map[bool]string{true: ","}[i > 0], i, i/256, i%256, filler, tags)
	}
	return text.String() + "\n  ]\n}\n"
}

// layout is one way in which the same state can be written.
type layout struct {
	name, state string
	// hasGoals is false for one that is only reported.
	hasGoals bool
}

// largeStates has 30,000 instances in each layout.
var largeStates = sync.OnceValue(func() []layout {
	indented := benchState(50, 30_000)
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
