package format

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/ref"
)

// DefaultPrefix keeps outputs clear of every variable that means something.
const DefaultPrefix = "TF_OUT_"

// Variable is one output in an environment.
type Variable struct {
	Name, Value string
	// Output is the name that errors use.
	Output    string
	Sensitive bool
	// Withheld has no value, and must be taken out of the environment.
	Withheld bool

	// inside has the strings in a secret list or map. A later step may take one out, so each needs its own mask.
	inside []string
}

var shellName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })

// Variables names the outputs. It refuses a clash, a name that would take over the shell, and a value that no
// environment can hold.
func Variables(merged query.Merged, prefix string) ([]Variable, error) {
	if prefix != "" && !shellName().MatchString(prefix) {
		return nil, fault.Usage("prefix %q cannot start a variable's name", prefix)
	}

	var variables []Variable
	for _, output := range merged.Delivered {
		variables = append(variables, Variable{
			Name: VariableName(prefix, output), Value: value(prefix, output),
			Output: output.InGroup(), Sensitive: output.IsSecret(), inside: secretStringsInside(output),
		})
	}
	for _, output := range merged.Withheld {
		variables = append(variables, Variable{
			Name: VariableName(prefix, output), Output: output.InGroup(), Sensitive: true, Withheld: true,
		})
	}
	return variables, checkVariables(variables)
}

func secretStringsInside(output *estate.Value) (texts []string) {
	if !output.IsSecret() || output.JSON[0] == '"' {
		return nil
	}
	for literal := range jsonvalue.Strings(output.JSON) {
		if !literal.IsKey {
			texts = append(texts, jsonvalue.Text(literal.Quoted))
		}
	}
	return texts
}

// linesOf returns the lines that are not blank, since a runner masks its log line by line.
func linesOf(texts []string) (lines []string) {
	for _, text := range texts {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.TrimSpace(line) != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func checkVariables(variables []Variable) error {
	exclude := fault.Named("exclude")
	owners := map[string]string{}
	for _, variable := range variables {
		earlier, taken := owners[variable.Name]
		owners[variable.Name] = variable.Output

		switch {
		case taken:
			return fault.HintWith(
				fmt.Errorf("outputs %q and %q would both be %s", earlier, variable.Output, variable.Name),
				"leave one out with %s", exclude)
		case takesOver(variable.Name):
			return fault.HintWith(
				fmt.Errorf("output %q would set %s, which controls the shell or the programs that it runs",
					variable.Output, variable.Name),
				"use a %s, or leave it out with %s", fault.Named("prefix"), exclude)
		case strings.Contains(variable.Value, "\x00"):
			return fault.HintWith(
				fmt.Errorf("output %q holds a NUL character, which no environment variable can", variable.Output),
				"leave it out with %s, and read it with `tfout get`", exclude)
		}
	}
	return nil
}

// Apply returns the environment that a program gets: the inherited one, with the variables set or taken out.
func Apply(variables []Variable, inherited environ.Env) environ.Env {
	var names []string
	for _, variable := range variables {
		names = append(names, variable.Name)
	}

	env := inherited.Without(names...)
	for _, variable := range variables {
		if !variable.Withheld {
			env[variable.Name] = variable.Value
		}
	}
	return env
}

func forTerraform(prefix string) bool { return strings.HasPrefix(prefix, "TF_VAR_") }

// VariableName names an output in an environment.
func VariableName(prefix string, output *estate.Value) string {
	joined := output.Name
	if output.State != "" {
		joined = output.State + "_" + output.Name
	}

	if forTerraform(prefix) {
		return prefix + strings.ReplaceAll(joined, "=", "_")
	}
	return prefix + ref.Identifier(strings.ToUpper(joined))
}

func value(prefix string, output *estate.Value) string {
	if text, isString := jsonvalue.String(output.JSON); isString {
		return text
	}
	if !forTerraform(prefix) {
		return string(output.JSON)
	}
	return asHCL(output.JSON)
}
