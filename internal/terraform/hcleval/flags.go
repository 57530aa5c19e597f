package hcleval

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/tfout/tfout/internal/environ"
)

// The variables whose flags Terraform adds to `init`.
const (
	InitArgsVariable = "TF_CLI_ARGS_init"
	ArgsVariable     = "TF_CLI_ARGS"
)

// Flag is one flag of `terraform init`, without its dash.
type Flag struct{ Name, Value string }

// InitFlags returns the named flags that `terraform init` would take from the environment, in order.
func InitFlags(env environ.Env, names ...string) (flags []Flag) {
	// Terraform splits with this library too, and refuses to run if that fails.
	words, _ := shellwords.Parse(env.Get(InitArgsVariable) + " " + env.Get(ArgsVariable))
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if !slices.Contains(names, name) {
			continue
		}
		if !joined && i+1 < len(words) {
			i++
			value = words[i]
		}
		flags = append(flags, Flag{name, value})
	}
	return flags
}
