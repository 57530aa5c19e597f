// Package format turns outputs into environment variables, and writes those in each shell's dialect.
package format

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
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
}

// Format is one dialect.
type Format struct {
	Name string
	set  func(name, value string) string
	// unset and fail are nil for a format that is a file and not code.
	unset func(name string) string
	fail  func(status int) string
}

// Formats lists the dialects; the first is the default.
func Formats() []Format { return []Format{sh(), fish(), powershell(), dotenv(), github()} }

// FormatNames lists the names of Formats.
func FormatNames() (names []string) {
	for _, format := range Formats() {
		names = append(names, format.Name)
	}
	return names
}

// FindFormat returns the dialect of that name.
func FindFormat(name string) (Format, error) {
	for _, format := range Formats() {
		if format.Name == name {
			return format, nil
		}
	}
	return Format{}, fault.Hint(fault.Usage("unknown format %q", name), "the formats are "+fault.List(FormatNames())+"; sh also serves bash and zsh")
}

// Variables names the outputs. It refuses a clash, a name that would take over the shell, and a value that no
// environment can hold.
func Variables(delivered, withheld []outputs.Output, prefix string) ([]Variable, error) {
	if !regexp.MustCompile(`^([A-Za-z_]\w*)?$`).MatchString(prefix) {
		return nil, fault.Usage("prefix %q cannot start a variable's name", prefix)
	}
	variables := make([]Variable, 0, len(delivered)+len(withheld))
	owners := map[string]string{}
	for i, output := range append(delivered[:len(delivered):len(delivered)], withheld...) {
		variable := Variable{Name: name(prefix, output), Output: output.FullName(), Sensitive: output.Sensitive, Withheld: i >= len(delivered)}
		if !variable.Withheld {
			variable.Value = value(prefix, output)
		}
		switch earlier, taken := owners[variable.Name]; {
		case taken:
			return nil, fault.Hint(fmt.Errorf("outputs %q and %q would both be %s", earlier, variable.Output, variable.Name), "leave one out with --exclude")
		case takesOver(variable.Name):
			return nil, fault.Hint(fmt.Errorf("output %q would set %s, which controls the shell or the programs that it runs", variable.Output, variable.Name),
				"use a --prefix, or leave it out with --exclude")
		case strings.Contains(variable.Value, "\x00"):
			return nil, fault.Hint(fmt.Errorf("output %q holds a NUL character, which no environment variable can", variable.Output),
				"leave it out with --exclude, and read it with `tfout get`")
		}
		owners[variable.Name] = variable.Output
		variables = append(variables, variable)
	}
	return variables, nil
}

// Render returns a statement for each variable.
func (f Format) Render(variables []Variable) ([]byte, error) {
	var script []byte
	valid := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, variable := range variables {
		switch {
		case !valid.MatchString(variable.Name):
			return nil, fault.Hint(fmt.Errorf("output %q would be %s, which is not a name in the %s format", variable.Output, variable.Name, f.Name),
				"use `tfout exec`, which can set it, or leave it out with --exclude")
		case !variable.Withheld:
			script = append(append(script, f.set(variable.Name, variable.Value)...), '\n')
		case f.unset != nil:
			script = append(append(script, f.unset(variable.Name)...), '\n')
		}
	}
	return script, nil
}

// Failure returns a statement that fails, since evaluating nothing would succeed. It is empty for a file format.
func (f Format) Failure(status int) string {
	if f.fail == nil {
		return ""
	}
	return f.fail(status) + "\n"
}

func forTerraform(prefix string) bool { return strings.HasPrefix(prefix, "TF_VAR_") }

func name(prefix string, output outputs.Output) string {
	joined := output.Name
	if output.Namespace != "" {
		joined = output.Namespace + "_" + output.Name
	}
	if forTerraform(prefix) {
		return prefix + strings.ReplaceAll(joined, "=", "_")
	}
	return prefix + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(joined))
}

// forHCL rewrites what HCL would read differently from JSON: template openings, and two escapes that it lacks.
// An escaped backslash is matched too, so that its second half never starts a match.
var forHCL = strings.NewReplacer(`\\`, `\\`, `\b`, `\u0008`, `\f`, `\u000c`)

func value(prefix string, output outputs.Output) string {
	if text, isString := jsonvalue.String(output.Value); isString {
		return text
	}
	if !forTerraform(prefix) {
		return string(output.Value)
	}
	return templateOpening().ReplaceAllStringFunc(forHCL.Replace(string(output.Value)), escapeSigns.Replace)
}

var escapeSigns = strings.NewReplacer("$", `\u0024`, "%", `\u0025`)

// templateOpening takes in the signs before an opening too, since $${ is itself an escape in HCL.
var templateOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[$%]+\{`) })
