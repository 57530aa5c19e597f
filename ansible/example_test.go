package ansible_test

import (
	"fmt"
	"io/fs"
	"log"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/ansible/collection"
	"github.com/tfout/tfout/outputs"
)

func ExampleNewVars() {
	vars, renames, err := ansible.NewVars([]outputs.Output{
		{Name: "api-url", Value: []byte(`"https://{{ host }}"`)},
		{Name: "environment", Value: []byte(`"prod"`)},
	}, ansible.Options{})
	if err != nil {
		log.Fatal(err)
	}

	file, _ := vars.JSON()
	fmt.Println(string(file))
	fmt.Println(renames)
	// Output:
	// {"api_url":{"__ansible_unsafe":"https://{{ host }}"},"tf_environment":"prod"}
	// [{api-url api_url} {environment tf_environment}]
}

func ExampleInventory() {
	listed, _ := ansible.Inventory{
		Hosts:  map[string]ansible.Vars{"web1": {"ansible_host": []byte(`"192.0.2.1"`)}},
		Groups: map[string]*ansible.Group{"web": {Hosts: []string{"web1"}}},
	}.JSON()
	fmt.Println(string(listed))
	// Output: {"_meta":{"hostvars":{"web1":{"ansible_host":"192.0.2.1"}}},"web":{"hosts":["web1"]}}
}

// A binary module reads its call from the file that Ansible names, and prints a result or a failure.
func ExampleParseCall() {
	call, err := ansible.ParseCall([]byte(`{"source": "infra", "_ansible_no_log": true}`))
	if err != nil {
		log.Fatal(err)
	}

	result, _ := ansible.Result{Facts: ansible.Vars{"vpc_id": []byte(`"vpc-1"`)}}.JSON()
	fmt.Println(call.Args, call.NoLog)
	fmt.Println(string(result))
	fmt.Println(string(ansible.Failure("no such state")))
	// Output:
	// map[source:infra] true
	// {"ansible_facts":{"vpc_id":"vpc-1"},"changed":false,"warnings":[]}
	// {"changed":false,"failed":true,"msg":"no such state"}
}

func Example_collection() {
	fmt.Println(fs.Glob(collection.Files(), "plugins/action/*"))
	// Output: [plugins/action/load_terraform_vars.py] <nil>
}
