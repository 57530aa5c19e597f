package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Option is one of tfout's options, as a hint mentions it. Each front end spells it its own way.
type Option struct {
	// Name is as in the config file, such as allow_empty.
	Name string
	// Value, if set, is the value to give. Key is set too for one of backend_config's settings.
	Key, Value string
	// Variable is set if that gave the option. It would beat a key in a file, so every front end names it.
	Variable string
}

// Named mentions an option.
func Named(name string) Option { return Option{Name: name} }

// TurnOn mentions a boolean option that is set to true.
func TurnOn(name string) Option { return Option{Name: name, Value: "true"} }

// BackendSetting mentions one setting in backend_config.
func BackendSetting(key, value string) Option {
	return Option{Name: "backend_config", Key: key, Value: value}
}

// Speller writes an option for one kind of user.
type Speller func(Option) string

// AsFlag writes an option for the command line.
func AsFlag(option Option) string {
	flag := "--" + strings.ReplaceAll(option.Name, "_", "-")
	switch {
	case option.Key != "":
		return flag + " " + option.Key + "=" + option.Value
	case option.Value == "" || option.Value == "true":
		return flag
	}
	return flag + " " + option.Value
}

// AsKey writes an option for a task's arguments or a config file.
func AsKey(option Option) string {
	switch {
	case option.Key != "":
		return fmt.Sprintf("`%s: {%s: %s}`", option.Name, option.Key, option.Value)
	case option.Value != "":
		return fmt.Sprintf("`%s: %s`", option.Name, option.Value)
	}
	return "`" + option.Name + "`"
}

// Advice words what the user can do about an error. It runs only if the error is shown, so it may be costly.
type Advice func(Speller) string

type advised struct {
	error
	advice Advice
}

func (a advised) Unwrap() error { return a.error }

// WithAdvice replaces any earlier hint of err. Nil advice changes nothing.
func WithAdvice(err error, advice Advice) error {
	if advice == nil {
		return err
	}
	return advised{err, advice}
}

// AdviceOf returns the outermost advice in err's chain, or nil.
func AdviceOf(err error) Advice {
	found, _ := errors.AsType[advised](err)
	return found.advice
}

// Hint is WithAdvice for text that mentions no option. An empty hint changes nothing.
func Hint(err error, hint string) error {
	if hint == "" {
		return err
	}
	return WithAdvice(err, func(Speller) string { return hint })
}

// HintFirst is Hint that keeps any earlier hint, after the new one.
func HintFirst(err error, hint string) error {
	return WithAdvice(err, func(spell Speller) string { return strings.TrimSuffix(hint+"; "+HintOf(err, spell), "; ") })
}

// HintWith is WithAdvice for a format that has a %s for each option. They are spelt when the hint is shown.
func HintWith(err error, format string, options ...Option) error {
	return WithAdvice(err, func(spell Speller) string {
		spelt := make([]any, len(options))
		for i, option := range options {
			spelt[i] = spell(option)
			if option.Variable != "" {
				spelt[i] = option.Variable + "=" + option.Value
			}
		}
		return fmt.Sprintf(format, spelt...)
	})
}

// HintOf returns err's hint, or "" if it has none.
func HintOf(err error, spell Speller) string {
	if advice := AdviceOf(err); advice != nil {
		return advice(spell)
	}
	return ""
}

// UnsetVariable is the hint for a value that is empty.
const UnsetVariable = "this is usually an unset variable"
