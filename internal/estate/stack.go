package estate

// Stack says how a folder of a repository leads to one state. Paths start at the working directory.
type Stack struct {
	Dir string
	// SettingsFiles and VariableFile are what the folder is initialised with.
	SettingsFiles []string
	VariableFile  string
	// Words are those of the files' paths, and Label has the ones that the folder's other files do not share.
	Words []string
	Label string
	// IsFromRecord is true if only what the last init recorded names the state, so that a fresh clone would not.
	IsFromRecord bool

	// Workspace is empty for the default one, unless the folder has others. Unlisted is why that is not known.
	Workspace string
	Unlisted  error
}

// HasFiles is true if the folder needs more than its own configuration.
func (s *Stack) HasFiles() bool { return len(s.SettingsFiles) > 0 || s.VariableFile != "" }
