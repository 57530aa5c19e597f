package settings_test

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
	"github.com/tfout/tfout/internal/testkit"
)

var declared = append([]settings.Setting{
	{Name: "name", Env: []string{"FIRST", "SECOND"}, Required: true},
	{Name: "strict", Type: settings.Bool, Env: []string{"STRICT"}},
	{Name: "mirrors", Type: settings.List, Secret: true},
	{Name: "headers", Type: settings.Map, Secret: true},
	{Name: "extra", Type: settings.Any},
	{Name: "lock", Type: settings.Bool, LockOnly: true},
	{Name: "login", Type: settings.Object, Fields: []settings.Setting{
		{Name: "host", Server: true, Required: true}, {Name: "token", Secret: true},
	}},
}, settings.Ignored("retries")...)

func resolve(values testkit.Object) (settings.Config, error) {
	return settings.Resolve(declared, settings.Given{Values: values, Dir: "infra", Env: environ.Env{"SECOND": "second"}})
}

func TestValuesTakeTheirDeclaredTypes(t *testing.T) {
	config := testkit.Must(resolve(testkit.Object{
		"name": 12, "strict": "true", "mirrors": []any{"a", 1.5}, "headers": testkit.Object{"X": false},
		"extra": []any{1}, "login": []any{testkit.Object{"host": "h"}}, "retries": []any{"anything"}, "newer": nil,
	}))

	testkit.Equal(t, config.Text("name"), "12")
	testkit.Equal(t, config.Bool("strict"), true)
	testkit.Equal(t, config.List("mirrors"), []string{"a", "1.5"})
	testkit.Equal(t, config.Map("headers"), map[string]string{"X": "false"})
	testkit.Equal(t, config.Value("extra"), []any{1})
	testkit.Equal(t, config.Object("login").Text("host"), "h")
	testkit.Equal(t, config.Object("login").Path("ca.pem"), filepath.Join("infra", "ca.pem"))
	testkit.Equal(t, config.Has("retries"), false)
}

func TestASettingBeatsItsVariables(t *testing.T) {
	both := environ.Env{"FIRST": "first", "SECOND": "second"}
	for _, c := range []struct {
		name           string
		value          any
		env            environ.Env
		want, variable string
	}{
		{"given", "given", both, "given", ""},
		{"unset", nil, both, "first", "FIRST"},
		{"empty", "", both, "first", "FIRST"},
		{"an empty variable", nil, environ.Env{"FIRST": "", "SECOND": "second"}, "second", "SECOND"},
	} {
		t.Run(c.name, func(t *testing.T) {
			given := settings.Given{Values: testkit.Object{"name": c.value}, Env: c.env}
			config := testkit.Must(settings.Resolve(declared, given))

			testkit.Equal(t, config.Text("name"), c.want)
			testkit.Equal(t, config.Variable("name"), c.variable)
			testkit.Equal(t, config.Given("name"), c.value != nil)
		})
	}
}

func TestMistakesAreUsageErrorsThatQuoteNoValue(t *testing.T) {
	for message, values := range map[string]testkit.Object{
		`did you mean "strict"?`:                 {"strcit": testkit.Canary},
		`unknown setting "login.port"`:           {"login": testkit.Object{"port": testkit.Canary}},
		"no value for login.host":                {"login": testkit.Object{"token": testkit.Canary}},
		`setting "strict" must be of type bool`:  {"strict": testkit.Canary},
		`setting "name" must be of type string`:  {"name": []any{testkit.Canary}},
		`setting "mirrors" must be of type list`: {"mirrors": []any{[]any{testkit.Canary}}},
		`setting "headers" must be of type map`:  {"headers": testkit.Canary},
		`setting "login" must be of type object`: {"login": testkit.Canary},
	} {
		t.Run(message, func(t *testing.T) {
			_, err := resolve(values)
			testkit.Fails(t, err, fault.ErrUsage, message)
		})
	}

	t.Run("a variable is named", func(t *testing.T) {
		_, err := settings.Resolve(declared, settings.Given{Env: environ.Env{"FIRST": "a", "STRICT": testkit.Canary}})
		testkit.Fails(t, err, fault.ErrUsage, "STRICT must be of type bool")
	})
	t.Run("one in a lock's setting is kept for the lock", func(t *testing.T) {
		config := testkit.Must(resolve(testkit.Object{"lock": "perhaps"}))
		testkit.Fails(t, settings.LockMistake(config), nil, `"lock" must be of type bool`)
	})
}

func TestRedact(t *testing.T) {
	const token = "p@ss word/1"
	config := testkit.Must(resolve(testkit.Object{
		"name": "shown", "mirrors": []string{"first-secret", "abc"}, "headers": testkit.Object{"X": "first-secret-longer"},
		"login": testkit.Object{"host": "h", "token": token},
	}))
	cause := errors.New("refused")
	echo := fmt.Errorf("%w shown abc first-secret-longer first-secret %s %s", cause, token, url.QueryEscape(token))

	err := settings.Redact(config, fault.Hint(echo, "check "+token))

	testkit.Equal(t, err.Error(), "refused shown abc (redacted) (redacted) (redacted) (redacted)")
	testkit.Equal(t, fault.HintOf(err, fault.AsFlag), "check (redacted)")
	testkit.Equal(t, errors.Is(err, cause), true)
	testkit.Equal(t, fmt.Sprintf("%v %#v", config, config), "backends.Config{...} backends.Config{...}")
}

func TestServerFollowsOnlyTheSettingsThatChooseOne(t *testing.T) {
	server := func(host, token string) string {
		config := testkit.Must(resolve(testkit.Object{"login": testkit.Object{"host": host, "token": token}}))
		return settings.Server(config, declared)
	}

	testkit.Equal(t, server("a", "one") == server("a", "two"), true)
	testkit.Equal(t, server("a", "one") == server("b", "one"), false)
}
