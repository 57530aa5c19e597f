package backends

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

const (
	defaultWorkspace = "default"
	// Replacing anything shorter would garble messages, and hide nothing worth guessing.
	shortestSecret = 4
)

// Config is what a driver receives: a source's settings, checked and filled in from the environment. Each getter
// returns the zero value for a setting that is unset. Printing a Config shows no setting.
type Config struct {
	// Workspace and Exact are the source's.
	Workspace string
	Exact     bool

	dir     string
	env     environ.Env
	values  map[string]any
	given   map[string]bool
	secrets []string
	// lockMistake is what is wrong with a LockOnly setting.
	lockMistake error
}

// InDefaultWorkspace is true when no workspace was asked for, or "default" was.
func (c Config) InDefaultWorkspace() bool {
	return c.Workspace == "" || c.Workspace == defaultWorkspace
}

// Has reports whether a setting has a value, from the source or from the environment.
func (c Config) Has(name string) bool { return c.values[name] != nil }

// Given reports whether the source itself has the setting, even as an empty string.
func (c Config) Given(name string) bool { return c.given[name] }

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

// writeServer writes the values of the settings that choose a server.
func (c Config) writeServer(w io.Writer, declared []Setting) {
	for _, setting := range declared {
		if setting.Server && c.Has(setting.Name) {
			fmt.Fprintf(w, "%q", c.values[setting.Name])
		}
		c.Object(setting.Name).writeServer(w, setting.Fields)
	}
}

func (c *Config) addSecrets(value any) {
	switch value := value.(type) {
	case string:
		for _, form := range []string{value, strings.TrimSpace(value), url.QueryEscape(value), url.PathEscape(value)} {
			if len(form) >= shortestSecret {
				c.secrets = append(c.secrets, form)
			}
		}
	case []string:
		for _, element := range value {
			c.addSecrets(element)
		}
	case map[string]string:
		for _, element := range value {
			c.addSecrets(element)
		}
	case Config:
		for _, field := range value.values {
			c.addSecrets(field)
		}
	}
}

// redact is the last line of defence, against an SDK or a server that echoes what it was given.
func (c Config) redact(err error) error {
	if err == nil {
		return nil
	}

	hidden := fault.Reword(err, c.redactText(err.Error()))
	advice := fault.AdviceOf(err)
	if advice == nil {
		return hidden
	}
	return fault.WithAdvice(hidden, func(spell fault.Speller) string { return c.redactText(advice(spell)) })
}

func (c Config) redactText(text string) string {
	longestFirst := slices.SortedFunc(slices.Values(c.secrets), func(a, b string) int { return len(b) - len(a) })
	for _, secret := range longestFirst {
		text = strings.ReplaceAll(text, secret, "(redacted)")
	}
	return text
}
