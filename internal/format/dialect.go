// Package format writes outputs for their next reader: as environment variables in each shell's or runner's dialect,
// as a file of variables, and as a static inventory.
package format

import (
	"fmt"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// Dialect is one way to write environment variables.
type Dialect struct {
	Name string
	// HasOtherReaders is true for a file that may never become a process's environment, and so has no limit on size.
	HasOtherReaders bool
	// PastUsualLimit, if set, names a limit of the reader that a script exceeds, or returns "".
	PastUsualLimit func(script []byte) string

	set func(name, value string) string
	// setSecret, if set, takes the place of set for a sensitive output.
	setSecret func(Variable) string
	// cannotCarry, if set, says what about a variable its reader would change, or "" if nothing.
	cannotCarry func(Variable) string
	// unset and fail are nil for a dialect that is a file and not code.
	unset func(name string) string
	fail  func(status int) string
}

// Dialects lists them; the first is the default.
func Dialects() []Dialect {
	return []Dialect{sh(), fish(), powershell(), dotenv(), docker(), github(), gitlab(), azure()}
}

// DialectNames lists the names of Dialects.
func DialectNames() (names []string) {
	for _, dialect := range Dialects() {
		names = append(names, dialect.Name)
	}
	return names
}

// FindDialect returns the dialect of that name.
func FindDialect(name string) (Dialect, error) {
	for _, dialect := range Dialects() {
		if dialect.Name == name {
			return dialect, nil
		}
	}
	return Dialect{}, fault.Hint(fault.Usage("unknown format %q", fault.Argument(name)),
		"the formats are "+fault.List(DialectNames())+"; sh also serves bash and zsh")
}

// IsShell is true for a dialect that is code, and so can unset a variable.
func (d Dialect) IsShell() bool { return d.unset != nil }

// Render returns a statement for each variable.
func (d Dialect) Render(variables []Variable) ([]byte, error) {
	var script []byte
	for _, variable := range variables {
		switch {
		case !shellName().MatchString(variable.Name):
			return nil, fault.HintWith(
				fmt.Errorf("output %q would be %s, which is not a name in the %s format",
					variable.Output, variable.Name, d.Name),
				"use `tfout exec`, which can set it, or leave it out with %s", fault.Named("exclude"))
		case !variable.Withheld:
			statement, err := d.statement(variable)
			if err != nil {
				return nil, err
			}
			script = fmt.Appendln(script, statement)
		case d.unset != nil:
			script = fmt.Appendln(script, d.unset(variable.Name))
		}
	}
	return script, nil
}

func (d Dialect) statement(variable Variable) (string, error) {
	if d.cannotCarry != nil {
		if what := d.cannotCarry(variable); what != "" {
			return "", fault.HintWith(
				fmt.Errorf("output %q has %s, which the %s format cannot carry", variable.Output, what, d.Name),
				"leave it out with %s, and read it with `tfout get` or `tfout exec`", fault.Named("exclude"))
		}
	}

	if variable.Sensitive && d.setSecret != nil {
		return d.setSecret(variable), nil
	}
	return d.set(variable.Name, variable.Value), nil
}

// assign is for the files that have no quoting at all.
func assign(name, value string) string { return name + "=" + value }

func hasLineBreak(value string) bool { return strings.ContainsAny(value, "\r\n") }

// Failure returns a statement that fails, since evaluating nothing would succeed. It is empty for a file.
func (d Dialect) Failure(status int) string {
	if d.fail == nil {
		return ""
	}
	return d.fail(status) + "\n"
}
