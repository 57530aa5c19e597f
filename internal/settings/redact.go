package settings

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// Replacing anything shorter would garble messages, and hide nothing worth guessing.
const shortestSecret = 4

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

// Redact takes the values of secret settings out of an error and its hint. It is the last line of defence, against an
// SDK or a server that echoes what it was given.
func Redact(config Config, err error) error {
	if err == nil {
		return nil
	}

	hidden := fault.Reword(err, RedactText(config, err.Error()))
	advice := fault.AdviceOf(err)
	if advice == nil {
		return hidden
	}
	return fault.WithAdvice(hidden, func(spell fault.Speller) string { return RedactText(config, advice(spell)) })
}

// RedactText is Redact for text.
func RedactText(config Config, text string) string {
	longestFirst := slices.SortedFunc(slices.Values(config.secrets), func(a, b string) int { return len(b) - len(a) })
	for _, secret := range longestFirst {
		text = strings.ReplaceAll(text, secret, "(redacted)")
	}
	return text
}
