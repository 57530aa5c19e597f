package hcleval

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Flag is one flag of `terraform init`, without its dash.
type Flag struct{ Name, Value string }

// InitFlags returns the named flags among the arguments of `terraform init`, in order.
func InitFlags(args string, names ...string) (flags []Flag) {
	// Terraform splits with this library too, and refuses to run if that fails.
	words, _ := shellwords.Parse(args)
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
