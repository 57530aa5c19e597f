package workdir

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// Override is one --backend-config, --var or --var-file: a file, or else one name and its value.
type Override struct {
	File  string
	Name  string
	Value any
	// IsVariable is true if it gives input variables their values, and false if it gives backend settings.
	IsVariable bool
	// Secret is true if Value was computed from a secret.
	Secret bool
	// Dir is where a relative File starts.
	Dir string
	// Origin is the flag, argument, file or variable that gave it.
	Origin string
	// Shared is true if it was given for every state of a call, and not for one.
	Shared bool
}

// IsSettingsFile is true for a name that says that the file holds settings or variables, and so is no state.
func IsSettingsFile(path string) bool {
	ending := filepath.Ext(strings.TrimSuffix(path, ".json"))
	return slices.Contains([]string{".tfbackend", ".tfvars", ".hcl", ".tf"}, ending)
}

// Origins lists where the overrides came from, for --verbose.
func Origins(overrides []Override) (origins []string) {
	for _, override := range overrides {
		origins = append(origins, strings.TrimSpace(override.Origin+" "+override.File))
	}
	return slices.Compact(origins)
}

// CheckName refuses what cannot be a setting's name. It quotes only the first word, since in password:SECRET the
// rest is the value.
func CheckName(name string) error {
	word := leadingWord(name)
	if word == name {
		return nil
	}
	return fault.Hint(fault.Usage("a backend setting that starts %q has no valid name", word),
		"write KEY=VALUE, or in YAML, KEY: VALUE with a space after the colon")
}

var wordAtStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{0,40}`) })

func leadingWord(text string) string {
	return wordAtStart().FindString(text)
}

// ParseOverride reads KEY=VALUE or FILE, by Terraform's rule that a file's name has no equals sign.
func ParseOverride(text, dir, origin string) (Override, error) {
	name, value, isPair := strings.Cut(text, "=")
	switch {
	case name == "":
		return Override{}, fault.Usage("a backend setting is KEY=VALUE or a file, and cannot be empty")
	case isPair:
		return Override{Name: strings.TrimSpace(name), Value: value, Origin: origin}, CheckName(strings.TrimSpace(name))
	}
	return Override{File: text, Dir: dir, Origin: origin}, nil
}

// overlay is what a list of overrides comes to.
type overlay struct {
	settings settingSet
	// fromFiles is the part that files supplied.
	fromFiles map[string]any
}

// Settings evaluates overrides for a source that has no directory. The last value of a setting wins.
func Settings(overrides []Override, driver backends.Driver, env environ.Env) (map[string]any, error) {
	result, err := evaluateOverrides(overrides, driver, hcleval.Standalone(env), "")
	return result.settings.values, err
}

func evaluateOverrides(
	overrides []Override, driver backends.Driver, config *hcleval.Config, terraformDir string,
) (overlay, error) {
	result := overlay{settings: newSettingSet(), fromFiles: map[string]any{}}
	for _, override := range overrides {
		if override.IsVariable {
			continue
		}

		if override.File != "" {
			path, err := override.path(terraformDir)
			if err != nil {
				return result, err
			}
			if !fileio.Exists(path) && isMistypedPair(override.File) {
				return result, fault.Hint(
					fault.Usage("the backend config that starts %q is neither KEY=VALUE nor a file", leadingWord(override.File)),
					"write KEY=VALUE; the rest is not shown, since it may be a password")
			}

			settings, err := config.ReadSettings(path)
			if err != nil {
				return result, fault.Hint(fault.Usage("backend config: %w", err), override.suggestFile(terraformDir))
			}

			for name, value := range settings {
				result.settings.set(name, value)
				result.fromFiles[name] = hcleval.Plain(value)
			}
			continue
		}

		value, err := override.value(driver)
		if err != nil {
			return result, fault.Usage("backend setting %q: %w", override.Name, err)
		}
		result.settings.values[override.Name] = value
		result.settings.isSecret[override.Name] = override.Secret
	}
	return result, nil
}

// isMistypedPair is true for text that is less like a path than like KEY:VALUE, a URL or JSON.
func isMistypedPair(text string) bool {
	text = strings.TrimPrefix(text, filepath.VolumeName(text))
	first, _, _ := strings.Cut(filepath.ToSlash(text), "/")
	return strings.ContainsAny(first, `: "'{`)
}

// path also looks in the Terraform directory, which is where `terraform -chdir` would. Where both places have such a
// file and they differ, either may be meant. A config file's paths always start beside it.
func (o Override) path(terraformDir string) (string, error) {
	path, inTerraformDir := fileio.Resolve(o.Dir, o.File), fileio.Resolve(terraformDir, o.File)
	switch {
	case terraformDir == "" || !fileio.Exists(inTerraformDir):
		return path, nil
	case !fileio.Exists(path):
		return inTerraformDir, nil
	case o.Dir != "" || !haveDifferentText(path, inTerraformDir):
		return path, nil
	}
	return "", fault.Hint(fault.Usage("%s could be %s or %s, which differ", o.File, path, inTerraformDir),
		"write "+inTerraformDir+" or "+fileio.Absolute(path))
}

// suggestFile names the files of the same kind that are where a missing one was looked for.
func (o Override) suggestFile(terraformDir string) string {
	var beside []string
	for _, dir := range []string{o.Dir, terraformDir} {
		path := fileio.Resolve(dir, o.File)
		if fileio.Exists(path) {
			return ""
		}

		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if ending := filepath.Ext(path); ending != "" && filepath.Ext(entry.Name()) == ending {
				beside = append(beside, entry.Name())
			}
		}
	}

	if len(beside) == 0 {
		return ""
	}
	return "that folder has " + fault.List(beside)
}

func haveDifferentText(a, b string) bool {
	first, _ := fileio.ReadText(a)
	second, _ := fileio.ReadText(b)
	return !bytes.Equal(first, second)
}

// value reads the text of a list, map or object as HCL, and leaves any other text literal.
func (o Override) value(driver backends.Driver) (any, error) {
	text, isText := o.Value.(string)
	at := slices.IndexFunc(driver.Settings, func(s backends.Setting) bool { return s.Name == o.Name })
	if !isText || text == "" || at < 0 {
		return o.Value, nil
	}
	switch kind := driver.Settings[at].Type; {
	case kind == backends.Map, kind == backends.Object, kind == backends.List && strings.HasPrefix(text, "["):
		return hcleval.ParseValue(text)
	}
	return text, nil
}
