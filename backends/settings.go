package backends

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

// Setting declares one setting of a backend. Checking, redaction and the reference page all come from it.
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
	// Server marks a setting that chooses the server, where Locate leaves that out. See Drivers.Identify.
	Server bool
	// Ignored accepts any value, for a setting that cannot change what is read, or as whom.
	Ignored bool
	// LockOnly marks a setting that only Driver.Lock reads. A mistake in it does not stop a read.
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

// resolve checks given against declared, and fills in from the environment. Parent prefixes nested names.
func resolve(declared []Setting, given map[string]any, env environ.Env, parent string) (Config, error) {
	config := Config{values: map[string]any{}, given: map[string]bool{}, env: env}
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
		value, origin := given[setting.Name], fmt.Sprintf("setting %q", parent+setting.Name)
		config.given[setting.Name] = value != nil
		for _, variable := range setting.Env {
			if text := env.Get(variable); text != "" && (value == nil || value == "") {
				value, origin = text, variable
			}
		}

		if value == nil || value == "" {
			if setting.Required {
				missing = append(missing, parent+setting.Name)
			}
			continue
		}

		err := config.set(setting, value, origin, parent)
		if setting.LockOnly {
			config.lockMistake = cmp.Or(config.lockMistake, err)
		} else if err != nil {
			return config, err
		}
	}

	if len(missing) > 0 {
		return config, fault.HintWith(fmt.Errorf("no value for %s", strings.Join(missing, ", ")),
			"pass %s or %s, as for `terraform init`",
			fault.Option{Name: "backend_config", Value: "FILE"}, fault.BackendSetting(missing[0], "VALUE"))
	}
	return config, nil
}

func unknownSetting(declared []Setting, parent, name string) error {
	names := make([]string, len(declared))
	for i, setting := range declared {
		names[i] = setting.Name
	}
	return fault.Hint(fmt.Errorf("unknown setting %q", parent+name), fault.SuggestKey(name, names))
}

func (c *Config) set(setting Setting, value any, origin, parent string) error {
	var converted any
	var ok bool
	switch setting.Type {
	case String:
		converted, ok = asString(value)
	case Bool:
		text, _ := asString(value)
		flag, err := strconv.ParseBool(text)
		converted, ok = flag, err == nil
	case List:
		converted, ok = asList(value)
	case Map:
		converted, ok = asMap(value)
	case Any:
		converted, ok = value, true
	case Object:
		// A nested block is stored as a list of at most one object by some versions.
		if list, isList := value.([]any); isList && len(list) == 0 {
			return nil
		} else if isList && len(list) == 1 {
			value = list[0]
		}
		var fields map[string]any
		fields, ok = value.(map[string]any)
		if ok {
			nested, err := resolve(setting.Fields, fields, c.env, parent+setting.Name+".")
			if err != nil {
				return err
			}
			converted, c.secrets = nested, append(c.secrets, nested.secrets...)
			c.lockMistake = cmp.Or(c.lockMistake, nested.lockMistake)
		}
	}

	if !ok {
		return fmt.Errorf("%s must be of type %s", origin, setting.Type)
	}
	c.values[setting.Name] = converted
	if setting.Secret {
		c.addSecrets(converted)
	}
	return nil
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
