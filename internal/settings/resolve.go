package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Given is what a user wrote, and where.
type Given struct {
	Values map[string]any
	// Secret names settings to redact, beside those that are declared secret.
	Secret []string
	// Dir is where relative paths start.
	Dir string
	Env environ.Env
}

// MissingError lists the required settings that have no value. The caller knows where to give them.
type MissingError struct{ Names []string }

func (e MissingError) Error() string { return "no value for " + strings.Join(e.Names, ", ") }

// Resolve checks what was given against what is declared, and fills in from the environment. Its errors quote no value.
func Resolve(declared []Setting, given Given) (Config, error) {
	config, err := resolve(declared, given.Values, given.Env, "")
	if err != nil {
		return Config{}, fault.Mark(fault.ErrUsage, err)
	}

	config.dir = given.Dir
	for _, name := range given.Secret {
		config.addSecrets(config.values[name])
	}
	return config, nil
}

// resolve also serves the fields of an object, whose names then have parent before them.
func resolve(declared []Setting, given map[string]any, env environ.Env, parent string) (Config, error) {
	config := Config{values: map[string]any{}, given: map[string]bool{}, variables: map[string]string{}, env: env}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		// A pointer file lists every setting that its tool knows, so a null must not count as unknown.
		if given[name] != nil && !slices.ContainsFunc(declared, func(s Setting) bool { return s.Name == name }) {
			return config, unknownSetting(declared, parent, name)
		}
	}

	var missing []string
	for _, setting := range declared {
		if setting.Ignored {
			continue
		}
		value := given[setting.Name]
		if value != nil {
			config.given[setting.Name] = true
		}
		for _, variable := range setting.Env {
			if text := env.Get(variable); text != "" && (value == nil || value == "") {
				value = text
				config.variables[setting.Name] = variable
			}
		}

		if value == nil || value == "" {
			if setting.Required {
				missing = append(missing, parent+setting.Name)
			}
			continue
		}

		err := config.set(setting, value, parent)
		if setting.LockOnly {
			config.lockMistake = cmp.Or(config.lockMistake, err)
		} else if err != nil {
			return config, err
		}
	}

	if len(missing) > 0 {
		return config, MissingError{missing}
	}
	return config, nil
}

func unknownSetting(declared []Setting, parent, name string) error {
	names := make([]string, len(declared))
	for i, setting := range declared {
		names[i] = setting.Name
	}

	const maxListed = 20
	hint := fault.SuggestKey(name, names)
	if len(names) > maxListed && fault.Nearest(name, names) == "" {
		hint = `check it against the manual's page "Backend settings"`
	}
	return fault.Hint(fmt.Errorf("unknown setting %q", parent+name), hint)
}

func (c *Config) set(setting Setting, value any, parent string) error {
	if setting.Type == Object {
		return c.setObject(setting, value, parent)
	}

	converted, ok := convert(value, setting.Type)
	if !ok {
		return c.wrongType(setting, parent)
	}
	c.values[setting.Name] = converted
	if setting.Secret {
		c.addSecrets(converted)
	}
	return nil
}

func (c *Config) setObject(setting Setting, value any, parent string) error {
	// Some versions store a nested block as a list of at most one object.
	switch list, isList := value.([]any); {
	case isList && len(list) == 0:
		return nil
	case isList && len(list) == 1:
		value = list[0]
	}

	fields, isObject := value.(map[string]any)
	if !isObject {
		return c.wrongType(setting, parent)
	}
	nested, err := resolve(setting.Fields, fields, c.env, parent+setting.Name+".")
	if err != nil {
		return err
	}

	c.values[setting.Name] = nested
	c.lockMistake = cmp.Or(c.lockMistake, nested.lockMistake)
	c.secrets = append(c.secrets, nested.secrets...)
	if setting.Secret {
		c.addSecrets(nested)
	}
	return nil
}

func (c *Config) wrongType(setting Setting, parent string) error {
	origin := cmp.Or(c.variables[setting.Name], `setting "`+parent+setting.Name+`"`)
	return fmt.Errorf("%s must be of type %s", origin, setting.Type)
}

func convert(value any, to Type) (converted any, ok bool) {
	switch to {
	case String:
		return asString(value)
	case Bool:
		text, _ := asString(value)
		flag, err := strconv.ParseBool(text)
		return flag, err == nil
	case List:
		return asList(value)
	case Map:
		return asMap(value)
	}
	return value, true
}

func asString(value any) (string, bool) {
	switch value := value.(type) {
	case string, bool, int, json.Number:
		return fmt.Sprint(value), true
	case float64:
		return jsonvalue.FloatText(value)
	}
	return "", false
}

func asList(value any) ([]string, bool) {
	switch value := value.(type) {
	case []string:
		return value, true
	case []any:
		list := make([]string, len(value))
		for i, element := range value {
			var ok bool
			list[i], ok = asString(element)
			if !ok {
				return nil, false
			}
		}
		return list, true
	}
	text, ok := asString(value)
	return []string{text}, ok
}

func asMap(value any) (map[string]string, bool) {
	members, ok := value.(map[string]any)
	texts := map[string]string{}
	for key, member := range members {
		texts[key], ok = asString(member)
		if !ok {
			break
		}
	}
	return texts, ok
}
