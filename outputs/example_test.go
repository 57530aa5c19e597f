package outputs_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/tfout/tfout/outputs"
)

const exampleState = `{
  "version": 4, "serial": 3, "lineage": "5f2b",
  "outputs": {
    "vpc_id": {"value": "vpc-1", "type": "string"},
    "password": {"value": "hunter2", "type": "string", "sensitive": true}
  },
  "resources": [
    {"mode": "managed", "type": "aws_instance", "name": "web",
	"instances": [{"index_key": 0, "attributes": {"id": "i-1"}}]}
  ]
}`

func ExampleRead() {
	state, err := outputs.Read(strings.NewReader(exampleState), outputs.Options{Verify: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*state.Serial, state.Lineage, state.Outputs[1].Name, string(state.Outputs[1].Value))
	// Output: 3 5f2b vpc_id "vpc-1"
}

func ExampleRead_resources() {
	_, err := outputs.Read(strings.NewReader(exampleState), outputs.Options{
		WantName: func(resourceType, _ string) bool { return resourceType == "aws_instance" },
		Visit: func(resource outputs.Resource) error {
			fmt.Println(resource.Address, string(resource.Attributes))
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: aws_instance.web[0] {"id": "i-1"}
}

func ExampleRead_errors() {
	for _, input := range []string{"", exampleState[:40], `{"version": 3, "backend": {"type": "s3"}}`} {
		_, err := outputs.Read(strings.NewReader(input), outputs.Options{})
		_, isPointer := errors.AsType[*outputs.PointerError](err)
		fmt.Println(errors.Is(err, outputs.ErrEmpty), errors.Is(err, outputs.ErrTruncated), isPointer)
	}
	// Output:
	// true false false
	// false true false
	// false false true
}

func ExampleSelection_Apply() {
	state, err := outputs.Read(strings.NewReader(exampleState), outputs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	selected, withheld, _ := outputs.Selection{}.Apply(state.Outputs)
	fmt.Println(selected[0].FullName(), withheld[0].FullName())

	_, _, err = outputs.Selection{Only: []string{"vpc"}}.Apply(state.Outputs)
	fmt.Println(errors.Is(err, outputs.ErrNoOutput), err)
	// Output:
	// vpc_id password
	// true no output named "vpc"
}
