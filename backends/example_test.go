package backends_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/outputs"
)

func Example() {
	source := backends.Source{Backend: "local", Dir: "../examples/quickstart"}
	stream, err := all.Drivers().Open(context.Background(), source)
	if err != nil {
		log.Fatal(err)
	}

	state, err := outputs.Read(stream, outputs.Options{})
	if err := errors.Join(err, stream.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(state.Outputs[2].Name, string(state.Outputs[2].Value))
	// Output: vpc_id "vpc-0a1b2c3d"
}

func ExampleDrivers_ParseURL() {
	drivers := all.Drivers()
	source, err := drivers.ParseURL("s3://acme-state/app.tfstate")
	if err != nil {
		log.Fatal(err)
	}
	source.Workspace = "prod"
	fmt.Println(drivers.Locate(source))
	// Output: s3://acme-state/env:/prod/app.tfstate <nil>
}

// A backend of your own is a Driver appended to the list. Its settings are checked, and its secrets redacted, for it.
func ExampleDriver() {
	shelves := map[string]string{"app": `{"version": 4}`}
	shelf := backends.Driver{
		Name: "shelf",
		Settings: append([]backends.Setting{
			{Name: "name", Required: true},
			{Name: "token", Env: []string{"SHELF_TOKEN"}, Secret: true},
		}, backends.Ignored("lock")...),
		Locate: func(config backends.Config) string { return "shelf://" + config.Text("name") },
		Open: func(_ context.Context, config backends.Config) (*backends.Stream, error) {
			state, found := shelves[config.Text("name")]
			switch {
			case config.Text("token") != "open sesame":
				return nil, fmt.Errorf("%w: token %s", backends.ErrDenied, config.Text("token"))
			case !found || !config.InDefaultWorkspace():
				return nil, backends.ErrNotFound
			}
			return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader(state)), Credential: "a token"}, nil
		},
	}

	drivers := append(all.Drivers(), shelf)
	for _, token := range []string{"open sesame", "open barley"} {
		stream, err := drivers.Open(context.Background(),
			backends.Source{Backend: "shelf", Settings: map[string]any{"name": "app", "token": token}})
		if err != nil {
			fmt.Println(err)
			continue
		}
		content, _ := io.ReadAll(stream)
		fmt.Println(string(content), stream.Close())
	}
	// Output:
	// {"version": 4} <nil>
	// access denied: token (redacted)
}

// A driver reads its settings from a Config, and may also take URLs.
func ExampleConfig() {
	driver := backends.Driver{
		Name: "vault",
		Settings: []backends.Setting{
			{Name: "path", Type: backends.String, Help: "Where the state is."},
			{Name: "strict", Type: backends.Bool},
			{Name: "mirrors", Type: backends.List},
			{Name: "labels", Type: backends.Map},
			{Name: "extra", Type: backends.Any},
			{Name: "tls", Type: backends.Object, Fields: []backends.Setting{{Name: "ca_file"}}},
		},
		ParseURL: func(url string) (map[string]any, error) {
			if path, ours := strings.CutPrefix(url, "vault://"); ours {
				return map[string]any{"path": path, "strict": "true", "mirrors": []string{"a"},
					"tls": map[string]any{"ca_file": "ca.pem"}}, nil
			}
			return nil, nil
		},
		Locate: func(config backends.Config) string { return "vault://" + config.Text("path") + "@" + config.Workspace },
		Open: func(_ context.Context, config backends.Config) (*backends.Stream, error) {
			fmt.Println(config.Exact, config.Bool("strict"), config.List("mirrors"), config.Map("labels"), config.Value("extra"))
			fmt.Println(config.Has("labels"), config.Given("path"), config.Path(config.Object("tls").Text("ca_file")))
			return nil, backends.ErrTemporary
		},
	}

	drivers := backends.Drivers{driver}
	source, _ := drivers.ParseURL("vault://team/app")
	source.Dir = "infra"
	_, err := drivers.Open(context.Background(), source)
	fmt.Println(errors.Is(err, backends.ErrTemporary))
	// Output:
	// true true [a] map[] <nil>
	// false true infra/ca.pem
	// true
}
