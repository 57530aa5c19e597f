// Package settings checks the settings of a backend or a key provider against their declaration, fills them in from
// the environment, and keeps the secret ones out of errors.
//
// Package backends publishes these types. So what only tfout may do with a Config is a function here, and not a method.
package settings

// Type is the type of a setting's value.
type Type int

// The types of settings. A List and a Map hold strings; an Object has the Fields that its Setting declares; Any is
// left for the driver to check.
const (
	String Type = iota
	Bool
	List
	Map
	Object
	Any
)

func (t Type) String() string {
	return [...]string{"string", "bool", "list", "map", "object", "any"}[t]
}

// Setting declares one setting. Checking, redaction and the reference page all come from it.
type Setting struct {
	Name string
	Type Type
	Help string
	// Env lists the variables that stand in for an unset or empty setting; the first one set wins.
	Env      []string
	Fields   []Setting
	Required bool
	// Secret keeps the value out of every error.
	Secret bool
	// Server marks a setting that chooses the server, where a state's location leaves that out. See Server.
	Server bool
	// Ignored accepts any value, for a setting that cannot change what is read, or as whom.
	Ignored bool
	// LockOnly marks a setting that only a look at the lock reads. A mistake in it does not stop a read.
	LockOnly bool
}

// Ignored declares settings that are accepted and not used, such as those that matter only for writing.
func Ignored(names ...string) []Setting {
	settings := make([]Setting, len(names))
	for i, name := range names {
		settings[i] = Setting{Name: name, Ignored: true}
	}
	return settings
}
