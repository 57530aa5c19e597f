//go:build linux

package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// awkwardStrings are seeded, so that a failure repeats. One shell starts for all of them.
func awkwardStrings(count int) object {
	pieces := []string{
		"'", `"`, `\`, `\\`, "$", "$$", "${HOME}", "$(id)", "`id`", "`", "\n", "\r", "\r\n", "\t", " ", "#", "!", "%", "%{",
		"${", "$${", "*", "~", ";",
		"&", "|", "<<", "=", "‘", "’", "“", "”", "\u2028", "\u0085", "\ufeff", "\uf600", "\x1b[2J", "\x01", "\x7f", "\b",
		"\f", "🚀", "é", `\n`, `\0101`, "EOF", "{{ 1 }}",
	}

	piece := rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(0, 6, -1))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(parts []string) string {
		return strings.ReplaceAll(strings.Join(parts, ""), "\x00", "")
	})
	values := object{"empty": ""}
	for i, piece := range pieces {
		values[fmt.Sprintf("piece%d", i)] = piece
	}

	for seed := range count {
		values[fmt.Sprintf("seed%d", seed)] = text.Example(seed)
	}
	return values
}

func sameEnvironment(t *testing.T, got map[string]string, values object) {
	t.Helper()
	for name, want := range values {
		if value, set := got["TF_OUT_"+strings.ToUpper(name)]; !set || value != want {
			t.Errorf("%s: got %q, want %q", name, value, want)
		}
	}
}

func parseEnv0(text string) map[string]string {
	variables := map[string]string{}
	for entry := range strings.SplitSeq(text, "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

type shell struct {
	program string
	flags   []string
	// load evaluates tfout's output for the arguments in $ARGS.
	load, stopOnError string
}

var shells = map[string]shell{
	"dash":      {"/bin/dash", []string{"-c"}, `eval "$(tfout env $ARGS)"`, "set -e; %s; echo reached"},
	"bash":      {"shells/bin/bash", []string{"-c"}, `eval "$(tfout env $ARGS)"`, "set -e; %s; echo reached"},
	"zsh":       {"shells/bin/zsh", []string{"-fc"}, `eval "$(tfout env $ARGS)"`, "set -e; %s; echo reached"},
	"fish":      {"shells/bin/fish", []string{"-Nc"}, `tfout env --format fish $ARGS | source`, "%s; and echo reached"},
	"fish eval": {"shells/bin/fish", []string{"-Nc"}, `eval (tfout env --format=fish $ARGS)`, "%s; and echo reached"},
	"powershell": {
		"shells/bin/pwsh", []string{"-NoProfile", "-Command"},
		`tfout env --format powershell $ARGS | Out-String | Invoke-Expression`, "%s; echo reached",
	},
}

func (s shell) run(b *box, script, args string) result {
	b.t.Helper()
	program := tool(b.t, s.program)
	if strings.HasSuffix(program, "pwsh") {
		b = b.with("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	}
	return b.run(program, append(s.flags, strings.ReplaceAll(script, "$ARGS", args))...)
}

func TestShells(t *testing.T) {
	t.Parallel()
	for name, s := range shells {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, values := newBox(t), awkwardStrings(500)
			b.write("all.tfstate", stateOf(values))
			sameEnvironment(t, parseEnv0(s.run(b, s.load+"; /usr/bin/env -0", "all.tfstate").ok().stdout), values)

			b.write("secret.tfstate", stateOf(object{"a": "b", "secret": canary, "secret_unset": canary}))
			s.run(b.with("TF_OUT_SECRET=left over"), fmt.Sprintf(s.stopOnError, s.load)+"; /usr/bin/env", "secret.tfstate").ok().
				has("reached", "TF_OUT_A=b").lacks("TF_OUT_SECRET=", canary)

			for args, status := range map[string]int{"missing.tfstate": 3, "--no-such-flag": 2} {
				r := s.run(b, fmt.Sprintf(s.stopOnError, s.load), args).lacks("reached")
				if r.status != status && (name != "powershell" || r.status == 0) {
					t.Errorf("want status %d:\n%s", status, r)
				}
			}
		})
	}
}

func TestExecCarriesEveryString(t *testing.T) {
	t.Parallel()
	values := awkwardStrings(500)
	sameEnvironment(t, parseEnv0(newBox(t).piping(stateOf(values)).tfout("exec", "-", "--", "env", "-0").ok().stdout),
		values)
}

func TestDotenvInDockerCompose(t *testing.T) {
	t.Parallel()
	b, values := newBox(t), awkwardStrings(500)
	b.write("outputs.env", b.piping(stateOf(values)).tfout("env", "--format", "dotenv", "-").ok().stdout)
	sameEnvironment(t, composeEnvironment(b, "outputs.env"), values)
}

func composeEnvironment(b *box, envFile string) map[string]string {
	compose := tool(b.t, "shells/bin/docker-compose")
	b.write("compose.yml", "name: test\nservices: {app: {image: none, env_file: "+envFile+"}}")
	var config struct {
		Services struct {
			App struct{ Environment map[string]string }
		}
	}

	check(json.Unmarshal([]byte(b.run(compose, "config", "--format", "json").ok().stdout), &config))
	for name, value := range config.Services.App.Environment {
		// `config` prints a file that can be read again, so it doubles each dollar sign.
		config.Services.App.Environment[name] = strings.ReplaceAll(value, "$$", "$")
	}
	return config.Services.App.Environment
}

// parseGitHubEnv follows the runner's rules for $GITHUB_ENV. The runner itself cannot run here.
func parseGitHubEnv(text string) map[string]string {
	variables := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, _ := strings.Cut(line, "=")
		if before, delimiter, isBlock := strings.Cut(name, "<<"); isBlock {
			name = before
			value, text, _ = strings.Cut(text, "\n"+delimiter+"\n")
		}
		variables[name] = value
	}
	return variables
}

func TestGitHubFormat(t *testing.T) {
	t.Parallel()
	b, values := newBox(t), awkwardStrings(500)
	sameEnvironment(t, parseGitHubEnv(b.piping(stateOf(values)).tfout("env", "--format", "github", "-").ok().stdout),
		values)

	b = b.piping(stateOf(object{"secret": "one 100%\n\ntwo", "a": "b"}))
	equal(t, b.with("GITHUB_ACTIONS=true").tfout("env", "--format", "github", "--sensitive", "-").ok().stderr,
		"::add-mask::one 100%25\n::add-mask::two\n")
	equal(t, b.tfout("env", "--format", "github", "--sensitive", "-").ok().stderr, "")
	b.tfout("env", "--format", "github", "missing").fails(3)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	for name, flag := range map[string]string{"bash": "-n", "zsh": "-n", "fish": "--no-execute"} {
		b.run(tool(t, "shells/bin/"+name), flag, b.write("script", b.tfout("completion", name).ok().stdout)).ok()
	}
	b.run(tool(t, "shells/bin/fish"), "-Nc", "tfout completion fish | source; complete -C 'tfout env --format p'").ok().
		has("powershell")
}
