package load

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// This file looks at what settings that are shared by a whole call do to each of its states.

// identity is equal for two targets that are the same state.
func (l Loader) identity(found target) string {
	if found.Source.Backend == "local" {
		return fileio.Absolute(found.location)
	}
	identity, _ := l.Drivers.Identify(found.Source)
	return identity
}

// identityOf is empty for a state that cannot be found.
func (l Loader) identityOf(state State) string {
	found, err := l.find(state)
	if err != nil {
		return ""
	}
	return l.identity(found)
}

// withoutEnvironment drops the variables that are meant for one directory, and reach them all.
func (s State) withoutEnvironment() State {
	s.InitArgs = ""
	if filepath.IsAbs(s.DataDir) {
		s.DataDir = ""
	}
	return s
}

// alone is the state as its own entry has it.
func (s State) alone() State {
	s.Shared, s.Overrides = nil, s.OwnOverrides
	s.Workspace, s.AmbientWorkspace = s.OwnWorkspace, ""
	return s.withoutEnvironment()
}

// checkDistinct refuses two different sources that only shared settings have made into one state.
func (l Loader) checkDistinct(jobs []*job) error {
	firsts := map[string]*job{}
	for _, j := range jobs {
		identity := l.identity(j.target)
		first := firsts[identity]
		if first == nil {
			firsts[identity] = j
			continue
		}

		a, b := first.state.alone(), j.state.alone()
		if own := l.identityOf(a); writtenAlike(a, b) || own != "" && own == l.identityOf(b) {
			continue
		}
		return fault.Hint(
			fault.Usage("%s and %s are different sources, but shared settings make both of them %s",
				l.describe(a), l.describe(b), j.target.location),
			"backend settings, the workspace, TF_CLI_ARGS_init and TF_DATA_DIR apply to every source; "+
				"give each state its own under `states` in a config file")
	}
	return nil
}

func writtenAlike(a, b State) bool {
	place := func(state State) string {
		if state.Source == "" || isURL(state.Source) {
			return state.Source
		}
		return fileio.Absolute(fileio.Resolve(state.Dir, state.Source))
	}
	return place(a) == place(b) && a.Backend == b.Backend && a.Workspace == b.Workspace &&
		reflect.DeepEqual(a.Settings, b.Settings) && reflect.DeepEqual(a.Overrides, b.Overrides)
}

// describe names a state without its URL, which may hold a password.
func (l Loader) describe(state State) string {
	switch {
	case state.Name != "":
		return state.Name
	case state.Source != "" && !isURL(state.Source):
		return fileio.Resolve(state.Dir, state.Source)
	}

	if found, err := l.find(state); err == nil {
		return found.location
	}
	return state.Origin
}

// environmentWarning is for a directory whose state was decided by variables that are probably meant for the working
// directory alone.
func (l Loader) environmentWarning(j *job) string {
	plain := j.state.withoutEnvironment()
	dir := fileio.Resolve(j.state.Dir, j.state.Source)
	if plain.InitArgs == j.state.InitArgs && plain.DataDir == j.state.DataDir || !isDir(dir) ||
		fileio.Absolute(dir) == fileio.Absolute(".") || l.identityOf(plain) == l.identity(j.target) {
		return ""
	}

	variable := "TF_DATA_DIR"
	plain.DataDir = j.state.DataDir
	if l.identityOf(plain) != l.identity(j.target) {
		variable = "TF_CLI_ARGS_init"
	}
	return fmt.Sprintf("%s decides that the state of %s is %s, although that is not the working directory; "+
		"unset it if it is meant for another", variable, dir, j.target.location)
}

// credentialWarnings is for the variables that hold one server's secret, and are sent to every server of their kind.
func credentialWarnings(jobs []*job) (warnings []string) {
	for _, secret := range []struct{ backend, setting, variable string }{
		{"http", "password", "TF_HTTP_PASSWORD"}, {"consul", "access_token", "CONSUL_HTTP_TOKEN"},
	} {
		var hosts []string
		for _, j := range jobs {
			source := j.target.Source
			location, err := url.Parse(j.target.location)
			if err == nil && source.Backend == secret.backend && source.Settings[secret.setting] == nil &&
				!hasOwnPassword(source.Settings["address"]) {
				hosts = append(hosts, strings.ToLower(location.Host))
			}
		}

		slices.Sort(hosts)
		if len(slices.Compact(slices.Clone(hosts))) > 1 && os.Getenv(secret.variable) != "" {
			warnings = append(warnings, fmt.Sprintf("%s is sent to several hosts (%s); give each state its own %s under "+
				"`states` in a config file", secret.variable, fault.List(hosts), secret.setting))
		}
	}
	return warnings
}

func hasOwnPassword(address any) bool {
	text, _ := address.(string)
	parsed, err := url.Parse(text)
	if err != nil {
		return false
	}
	_, has := parsed.User.Password()
	return has
}
