package format

import (
	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// AnsibleJSON returns a file of variables for Ansible, in which text that looks like a template is marked.
func AnsibleJSON(vars ansible.Vars) ([]byte, error) {
	compact, err := vars.JSON()
	if err != nil {
		return nil, err
	}
	return jsonvalue.Indent(compact)
}

// PlainJSON returns the variables as they are, for any other reader.
func PlainJSON(vars ansible.Vars) ([]byte, error) { return jsonvalue.Indent(jsonvalue.Object(vars)) }
