// Package environ is the one place that reads the process's environment. Everything else is handed a copy.
package environ

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Env holds environment variables by name. The zero value has none.
type Env map[string]string

// FromProcess returns a copy of this process's environment.
func FromProcess() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		// On Windows a name may start with an equals sign.
		start := min(1, len(entry))
		rest, value, _ := strings.Cut(entry[start:], "=")
		name := entry[:start] + rest

		// The first of two wins, as it does for getenv.
		if _, seen := env[name]; !seen {
			env[name] = value
		}
	}
	return env
}

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (value string, set bool) {
	value, set = e[e.storedName(name)]
	return value, set
}

// storedName allows for Windows, where the case of a name does not count.
func (e Env) storedName(name string) string {
	if _, isExact := e[name]; isExact || runtime.GOOS != "windows" {
		return name
	}

	for stored := range e {
		if strings.EqualFold(stored, name) {
			return stored
		}
	}
	return name
}

// Get returns a variable's value, which is empty if it is unset.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Without returns a copy that lacks these variables.
func (e Env) Without(names ...string) Env {
	rest := make(Env, len(e))
	maps.Copy(rest, e)
	for _, name := range names {
		delete(rest, e.storedName(name))
	}
	return rest
}

// Entries returns each variable as NAME=VALUE, in order of name.
func (e Env) Entries() []string {
	entries := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}
