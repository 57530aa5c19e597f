package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/testkit"
)

func validate(text string) error {
	compiler := jsonschema.NewCompiler()
	testkit.Check(compiler.AddResource("schema.json", testkit.Must(jsonschema.UnmarshalJSON(strings.NewReader(schema())))))

	var value any
	testkit.Check(yaml.Unmarshal([]byte(text), &value))
	return compiler.MustCompile("schema.json").Validate(value)
}

// exampleConfigs returns those in examples/ and in the manual: each piece of YAML that starts with a key of tfout's.
func exampleConfigs(t *testing.T) (configs []string) {
	var keys []string
	for _, option := range config.In(config.File) {
		keys = append(keys, option.Name)
	}
	isConfig := regexp.MustCompile(`\A(#.*\n)*(` + strings.Join(keys, "|") + `):`).MatchString

	for _, folder := range []string{"examples", "docs"} {
		testkit.Check(fs.WalkDir(os.DirFS("../.."), folder, func(name string, _ fs.DirEntry, err error) error {
			var pieces []string
			switch path.Ext(name) {
			case ".yml":
				pieces = []string{read(t, name)}
			case ".md":
				for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, name), -1) {
					pieces = append(pieces, match[1])
				}
			}

			for _, piece := range pieces {
				if isConfig(piece) {
					configs = append(configs, piece)
				}
			}
			return err
		}))
	}
	return configs
}

func TestTheSchemaAcceptsEveryExample(t *testing.T) {
	configs := exampleConfigs(t)
	if len(configs) < 15 {
		t.Errorf("only %d examples were found", len(configs))
	}

	for _, text := range configs {
		if err := validate(text); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
}

func TestTheSchemaCatchesMistakes(t *testing.T) {
	for _, text := range []string{
		"sorce: a", "if_locked: block", "verify: perhaps", "only: {a: b}", "states: [{source: a, hosts: []}]",
		"hosts: [{resource: a}]", "hosts: [{resources: a, joins: [{keys: a}]}]", "allow_commands: true",
	} {
		if validate(text) == nil {
			t.Errorf("it accepts %s", text)
		}
	}
}
