package backends

import "github.com/tfout/tfout/internal/settings"

// Setting declares one setting of a backend. Checking, redaction and the reference page all come from it. Its fields:
//
//   - Name, Type and Help. Fields declares those of an Object.
//   - Env lists the variables that stand in for an unset or empty setting; the first one set wins.
//   - Required refuses a source without a value.
//   - Secret keeps the value out of every error.
//   - Server marks a setting that chooses the server, where Locate leaves that out. See [Drivers.Identify].
//   - Ignored accepts any value, for a setting that cannot change what is read, or as whom.
//   - LockOnly marks a setting that only Driver.Lock reads. A mistake in it does not stop a read.
type Setting = settings.Setting

// Type is the type of a setting's value.
type Type = settings.Type

// The types of settings. A List and a Map hold strings; an Object has the Fields that its Setting declares; Any is
// left for the driver to check.
const (
	String = settings.String
	Bool   = settings.Bool
	List   = settings.List
	Map    = settings.Map
	Object = settings.Object
	Any    = settings.Any
)

// Ignored declares settings that are accepted and not used, such as those that matter only for writing.
func Ignored(names ...string) []Setting { return settings.Ignored(names...) }

// Config is what a driver receives: a source's settings, checked and filled in from the environment. Printing one
// shows no setting. It has:
//
//   - Text, Bool, List, Map, Object and Value, which return a setting of each Type, or the zero value if it is unset.
//   - Has, true for a setting with a value, and Given, true if the source itself has it.
//   - Variable, which names the variable that gave a setting its value.
//   - Workspace, Version and Exact, which are the source's, and InDefaultWorkspace.
//   - Getenv and Environ, for the source's environment.
//   - Path, which expands a leading ~, and starts a relative path at the source's Dir.
type Config = settings.Config
