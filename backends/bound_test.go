package backends_test

import (
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestCheckSharedCredentials(t *testing.T) {
	env := map[string]string{
		"TF_HTTP_USERNAME": "me", "TF_HTTP_PASSWORD": testkit.Canary, "CONSUL_HTTP_TOKEN": testkit.Canary,
	}
	http := func(address string) backends.Source {
		return backends.Source{Backend: "http", Settings: testkit.Object{"address": address}, Env: env}
	}
	consul := func(address string) backends.Source {
		return backends.Source{Backend: "consul", Settings: testkit.Object{"address": address, "path": "p"}, Env: env}
	}
	ownPassword := http("https://b.test/x")
	ownPassword.Settings["password"] = "own"
	namedElsewhere := consul("a.test:8500")
	namedElsewhere.Env = map[string]string{"CONSUL_HTTP_TOKEN": testkit.Canary, "CONSUL_HTTP_ADDR": "b.test:8500"}

	for name, sources := range map[string][]backends.Source{
		"one server":                {http("https://a.test/x"), http("https://A.test:443/y")},
		"a password of its own":     {http("https://a.test/x"), ownPassword, http("https://u:own@c.test/x")},
		"one server for each":       {http("https://a.test/x"), consul("b.test:8500")},
		"sources that fail anyway":  {http("https://a.test/x"), http("not a URL"), {Backend: "absent", Env: env}},
		"Consul's default, by name": {consul(""), consul("localhost:8500")},
	} {
		t.Run(name, func(t *testing.T) {
			if err := all.Drivers().CheckSharedCredentials(sources); err != nil {
				t.Error(err)
			}
		})
	}

	for message, sources := range map[string][]backends.Source{
		"TF_HTTP_PASSWORD would be sent to several servers: a.test:443 and b.test:443": {
			http("https://a.test/x"), http("https://u@b.test/x"),
		},
		"a.test:443 and a.test:80":             {http("https://a.test/x"), http("http://a.test/x")},
		"give each state its own access_token": {consul("a.test:8500"), consul("")},
		"CONSUL_HTTP_ADDR names b.test:8500":   {namedElsewhere},
	} {
		t.Run(message, func(t *testing.T) {
			testkit.Fails(t, all.Drivers().CheckSharedCredentials(sources), fault.ErrUsage, message)
		})
	}
}
