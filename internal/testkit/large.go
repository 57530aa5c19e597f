package testkit

import (
	"fmt"
	"strings"
)

// LargeState is for benchmarks. It is laid out as Terraform writes it, at about 3.2 kB an instance.
func LargeState(outputs, instances int) string {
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
