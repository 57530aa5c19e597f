package ansible

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// Call is what Ansible passes to a binary module.
type Call struct {
	// Args holds the task's own arguments, decoded with numbers as json.Number.
	Args map[string]any
	// NoLog is true when the task has no_log, and Ansible will hide the result.
	NoLog bool
	// Version is ansible-core's, such as "2.20.3", or empty if the call does not say.
	Version string
}

// ParseCall reads the file that Ansible names as a binary module's one argument. It fails on anything else,
// without quoting it.
func ParseCall(data []byte) (Call, error) {
	decoded, _ := jsonvalue.Decode(data)
	all, _ := decoded.(map[string]any)
	call := Call{Args: map[string]any{}, NoLog: all["_ansible_no_log"] == true}
	call.Version, _ = all["_ansible_version"].(string)
	for name, value := range all {
		// The set of Ansible's own keys differs from version to version.
		if !strings.HasPrefix(name, "_ansible_") {
			call.Args[name] = value
		}
	}

	if len(call.Args) == len(all) {
		return Call{}, errors.New("not the arguments of an Ansible module")
	}
	return call, nil
}

// Result is a module's successful result. It never reports a change.
type Result struct {
	Facts Vars
	// Extra holds further keys of the result, for `register`.
	Extra    Vars
	Warnings []string
}

// JSON returns the result for standard output. Ansible never evaluates a result's strings, so none is marked.
func (r Result) JSON() ([]byte, error) {
	facts := jsonvalue.Object(r.Facts)
	for _, marker := range []string{`"__ansible_`, `"_ansible_`} {
		if err := r.Facts.refuseMarkers(facts, marker); err != nil {
			return nil, err
		}
	}

	result := Vars{"changed": json.RawMessage("false"), "ansible_facts": facts,
		"warnings": jsonvalue.Encode(append([]string{}, r.Warnings...))}
	for name, value := range r.Extra {
		result[name] = value
	}
	return escapeLineBreaks(jsonvalue.Object(result)), r.Extra.refuseMarkers(jsonvalue.Object(r.Extra), `"__ansible_`)
}

// Failure returns the result of a module that failed. Ansible shows the warnings even where no_log hides the message.
func Failure(message string, warnings ...string) []byte {
	result := map[string]any{"changed": false, "failed": true, "msg": message}
	if len(warnings) > 0 {
		result["warnings"] = warnings
	}
	return escapeLineBreaks(jsonvalue.Encode(result))
}
