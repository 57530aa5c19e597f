package settings

import (
	"fmt"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fileio"
)

// Config holds settings that were checked and filled in from the environment. Each getter returns the zero value for a
// setting that is unset. Printing a Config shows no setting.
type Config struct {
	// Workspace, Version and Exact are those of a backend's source.
	Workspace string
	Version   string
	Exact     bool

	dir    string
	env    environ.Env
	values map[string]any
	given  map[string]bool
	// variables has the variable that each value came from, if it did.
	variables map[string]string
	secrets   []string
	// lockMistake is what is wrong with a LockOnly setting.
	lockMistake error
}

// InDefaultWorkspace is true when no workspace was asked for, or "default" was.
func (c Config) InDefaultWorkspace() bool {
	return c.Workspace == "" || c.Workspace == "default"
}

// Has reports whether a setting has a value, from the source or from the environment.
func (c Config) Has(name string) bool { return c.values[name] != nil }

// Given reports whether the source itself has the setting, even as an empty string.
func (c Config) Given(name string) bool { return c.given[name] }

// Variable names the variable that gave a setting its value. It is empty if none did.
func (c Config) Variable(name string) string { return c.variables[name] }

// Text returns a String setting.
func (c Config) Text(name string) string { return get[string](c, name) }

// Bool returns a Bool setting.
func (c Config) Bool(name string) bool { return get[bool](c, name) }

// List returns a List setting.
func (c Config) List(name string) []string { return get[[]string](c, name) }

// Map returns a Map setting.
func (c Config) Map(name string) map[string]string { return get[map[string]string](c, name) }

// Value returns an Any setting.
func (c Config) Value(name string) any { return c.values[name] }

// Object returns the fields of an Object setting.
func (c Config) Object(name string) Config {
	nested := get[Config](c, name)
	nested.dir, nested.env = c.dir, c.env
	return nested
}

// Getenv returns a variable of the source's environment, for one that stands in for no setting.
func (c Config) Getenv(name string) string { return c.env.Get(name) }

// Environ returns the whole of that environment, as NAME=VALUE.
func (c Config) Environ() []string { return c.env.Entries() }

// Path expands a leading ~, and starts a relative path at the source's Dir. An empty path stays empty.
func (c Config) Path(path string) string { return fileio.Resolve(c.dir, path) }

// String keeps credentials out of a driver's debugging output.
func (Config) String() string { return "backends.Config{...}" }

// GoString does the same for %#v.
func (c Config) GoString() string { return c.String() }

func get[T any](c Config, name string) T {
	value, _ := c.values[name].(T)
	return value
}

// LockMistake returns what is wrong with a LockOnly setting, if anything.
func LockMistake(config Config) error { return config.lockMistake }

// Server returns the values of the settings that choose a server, as text to compare and not to show.
func Server(config Config, declared []Setting) string {
	var text strings.Builder
	for _, setting := range declared {
		if setting.Server && config.Has(setting.Name) {
			fmt.Fprintf(&text, "%q", config.values[setting.Name])
		}
		text.WriteString(Server(config.Object(setting.Name), setting.Fields))
	}
	return text.String()
}
