package backends_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/testkit"
)

func TestJSONNumbersKeepTheirDigits(t *testing.T) {
	for number, want := range map[string]string{
		"123456789012": "s3://b/123456789012", "0.00000015": "s3://b/0.00000015", "12345678901234567891": "",
	} {
		t.Run(number, func(t *testing.T) {
			source := backends.Source{Backend: "s3"}
			if err := json.Unmarshal([]byte(`{"bucket": "b", "key": `+number+`}`), &source.Settings); err != nil {
				t.Fatal(err)
			}

			if got, err := all.Drivers().Locate(source); got != want || (err != nil) != (want == "") {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestIdentifyTellsServersApart(t *testing.T) {
	type settings = map[string]any
	identify := func(extra settings) string {
		extra["bucket"], extra["key"] = "b", "k"
		identity, err := all.Drivers().Identify(backends.Source{Backend: "s3", Settings: extra})
		if err != nil {
			t.Fatal(err)
		}
		return identity
	}

	if identify(settings{"profile": "a"}) != identify(settings{"profile": "b"}) {
		t.Error("the profile changed the identity")
	}
	if identify(settings{"endpoints": settings{"s3": "a"}}) == identify(settings{"endpoints": settings{"s3": "b"}}) {
		t.Error("the endpoint did not change the identity")
	}
}

func TestASourceCanCallMoreSettingsSecret(t *testing.T) {
	driver := backends.Driver{
		Name: "shelf",
		Settings: []backends.Setting{
			{Name: "name"}, {Name: "role", Type: backends.Object, Fields: []backends.Setting{{Name: "arn"}}},
		},
		Open: func(_ context.Context, config backends.Config) (*backends.Stream, error) {
			role := "role " + config.Object("role").Text("arn")
			if config.Text("name") != "open" {
				return nil, fmt.Errorf("%s may not read %s", role, config.Text("name"))
			}
			return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader("state")), Credential: role}, nil
		},
	}
	at := func(name string) backends.Source {
		return backends.Source{
			Settings: testkit.Object{"name": name, "role": testkit.Object{"arn": testkit.Canary}}, Secret: []string{"role"},
		}
	}

	testkit.Reads(t, driver, at("open"), "state", "role (redacted)")
	testkit.Refuses(t, driver, at("closed"), nil, "role (redacted) may not read closed")
}
