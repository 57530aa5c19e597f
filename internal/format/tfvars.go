package format

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Tfvars returns a file of variables for Terraform or OpenTofu.
func Tfvars(vars ansible.Vars) ([]byte, error) {
	var file []byte
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !hclsyntax.ValidIdentifier(name) {
			return nil, fault.HintWith(fmt.Errorf("%q is not a name in the tfvars format", name),
				"leave it out with %s", fault.Named("exclude"))
		}

		value, err := jsonvalue.Indent(vars[name])
		if err != nil {
			return nil, err
		}
		file = append(file, name+" = "+asHCL(value)...)
	}
	return file, nil
}

// asHCL makes an expression of JSON, which HCL nearly takes as it is. Unlike hclwrite, this keeps every digit.
func asHCL(raw []byte) string {
	return templateOpening().ReplaceAllStringFunc(forHCL.Replace(string(raw)), escapeSigns.Replace)
}

// forHCL rewrites what HCL would read differently from JSON: template openings, and two escapes that it lacks.
// An escaped backslash is matched too, so that its second half never starts a match.
var forHCL = strings.NewReplacer(`\\`, `\\`, `\b`, `\u0008`, `\f`, `\u000c`)

var escapeSigns = strings.NewReplacer("$", `\u0024`, "%", `\u0025`)

// templateOpening takes in the signs before an opening too, since $${ is itself an escape in HCL.
var templateOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[$%]+\{`) })
