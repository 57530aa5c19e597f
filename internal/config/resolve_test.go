package config

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends/s3"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

// origins is what each origin says. Flags are NAME=VALUE or a source, and they and env are separated by spaces.
type origins struct{ flags, file, env string }

// resolve treats the file as ./tfout.yml, and reads it only where ChooseFile would.
func (o origins) resolve() (Config, error) {
	var flags []FlagValue
	var sources []string
	for word := range strings.FieldsSeq(o.flags) {
		name, value, _ := strings.Cut(word, "=")
		if option, isFlag := optionsByKey(everyScope)[strings.TrimPrefix(name, "--")]; isFlag {
			flags = append(flags, FlagValue{option, value})
		} else {
			sources = append(sources, word)
		}
	}
	variables := environ.Env{}
	for word := range strings.FieldsSeq(o.env) {
		name, value, _ := strings.Cut(word, "=")
		variables[name] = value
	}

	defaults := Defaults{Ambient: true}
	call, callErr := FromFlags(flags, sources)
	env, envErr := FromEnvironment(variables, defaults)
	choice, err := ChooseFile(call, env, defaults, func(name string) bool { return o.file != "" && name == defaultFile })
	if err := cmp.Or(callErr, envErr, err); err != nil {
		return Config{}, err
	}

	layers := Layers{Call: call, Env: env}
	err = layers.SetFile(choice, func() (Layer, error) { return FromFile([]byte(o.file), choice.Path, variables, nil) })
	if err != nil {
		return Config{}, err
	}
	return Resolve(layers, defaults)
}

const everyScope = ^Scope(0)

// What a rule is about, for each state.
func source(s load.Spec) any     { return cmp.Or(s.Source, s.Backend) }
func workspace(s load.Spec) any  { return s.Workspace.Asked }
func sensitive(s load.Spec) any  { return s.Sensitive == estate.ReleaseAll }
func allowEmpty(s load.Spec) any { return s.AllowEmpty }
func lineage(s load.Spec) any    { return s.Lineage }

func ifLocked(s load.Spec) any { return lockActions[s.IfLocked] }
func released(s load.Spec) any { return !s.IgnoresRelease }

func profile(s load.Spec) any {
	settings, err := workdir.Settings(s.Overrides, s3.Driver(), nil)
	testkit.Check(err)
	return settings["profile"]
}

func TestPrecedence(t *testing.T) {
	const inFile = "--config=tfout.yml "
	for _, rule := range []struct {
		name  string
		given origins
		about func(load.Spec) any
		want  string
	}{
		{"with nothing named, the state is the working directory's", origins{}, source, "."},
		{"tfout.yml beats the working directory", origins{file: "source: file"}, source, "file"},
		{"TFOUT_STATE beats tfout.yml", origins{file: "source: file", env: "TFOUT_STATE=env"}, source, "env"},
		{"the call beats TFOUT_STATE", origins{flags: "call", env: "TFOUT_STATE=env"}, source, "call"},
		{"the call's states replace the file's", origins{flags: inFile + "call", file: "states: [a, b]"}, source, "call"},
		{
			"an entry with only settings takes the backend above it",
			origins{file: "backend: s3\nstates: [{name: a}, b]"}, source, "s3 b",
		},
		{
			"a variable that the call overrides need not be set",
			origins{flags: inFile + "call", file: "source: ${UNSET}"}, source, "call",
		},

		{
			"an entry's workspace beats the top level's",
			origins{file: "workspace: top\nstates: [a, {source: b, workspace: own}]"}, workspace, "top own",
		},
		{
			"the call's workspace beats only the top level's",
			origins{flags: "--workspace=call", file: "workspace: top\nstates: [a, {source: b, workspace: own}]"},
			workspace, "call own",
		},
		{
			"the call's workspace settles a dispute with TF_WORKSPACE",
			origins{flags: "--workspace=call", file: "workspace: top", env: "TF_WORKSPACE=env"}, workspace, "call",
		},

		{"--sensitive=false beats --release", origins{flags: "--sensitive=false --release=a"}, released, "false"},
		{"and a file's release", origins{flags: "--sensitive=false", file: "release: a"}, released, "false"},
		{"so does a refusal beside it", origins{file: "sensitive: false\nrelease: a"}, released, "false"},
		{"--release beats a file's refusal", origins{flags: "--release=a", file: "sensitive: false"}, released, "true"},
		{
			"an entry's release beats the top level's refusal",
			origins{file: "sensitive: false\nstates: [a, {source: b, release: x}]"}, released, "false true",
		},

		{
			"an entry's backend settings beat the top level's",
			origins{file: "backend_config: {profile: top}\nstates: [a, {source: b, backend_config: {profile: own}}]"},
			profile, "top own",
		},
		{
			"the call's backend settings beat both",
			origins{flags: "--backend_config=profile=call", file: "states: [{source: b, backend_config: {profile: own}}]"},
			profile, "call",
		},
		{
			"the call's backend settings add to the file's",
			origins{flags: "--backend_config=region=r", file: "backend_config: {profile: top}"}, profile, "top",
		},

		{"secrets are withheld by default", origins{}, sensitive, "false"},
		{
			"an entry may withhold what the call releases",
			origins{flags: "--sensitive=true", file: "states: [a, {source: b, sensitive: false}]"}, sensitive, "true false",
		},
		{
			"an entry may release what the top level withholds",
			origins{file: "sensitive: false\nstates: [a, {source: b, sensitive: true}]"}, sensitive, "false true",
		},
		{
			"nothing in the file releases what the call withholds",
			origins{flags: "--sensitive=false", file: "sensitive: true\nstates: [a, {source: b, sensitive: true}]"},
			sensitive, "false false",
		},

		{
			"otherwise the call beats the top level, and an entry beats the call",
			origins{flags: "--allow_empty=true", file: "allow_empty: false\nstates: [a, {source: b, allow_empty: false}]"},
			allowEmpty, "true false",
		},
		{
			"the file's lineage holds for the state of TFOUT_STATE",
			origins{flags: inFile, file: "lineage: pinned", env: "TFOUT_STATE=env"}, lineage, "pinned",
		},
		{"TFOUT_STATE may agree", origins{flags: inFile, file: "source: a", env: "TFOUT_STATE=./a"}, source, "a"},

		{"a lock is heeded by default", origins{}, ifLocked, "auto"},
		{
			"TFOUT_IF_LOCKED beats the whole file",
			origins{env: "TFOUT_IF_LOCKED=ignore", file: "if_locked: wait\nstates: [a, {source: b, if_locked: fail}]"},
			ifLocked, "ignore ignore",
		},
		{"and the call beats it", origins{env: "TFOUT_IF_LOCKED=ignore", flags: "--if_locked=fail"}, ifLocked, "fail"},
		{
			"tfout.yml speaks of a source that it names too",
			origins{flags: "a b", file: "if_locked: fail\nstates: [a, c]"}, ifLocked, "fail auto",
		},
		{
			"and its backend settings lose to the call's",
			origins{flags: "a --backend_config=region=r", file: "source: a\nbackend_config: {profile: top}"}, profile, "top",
		},
	} {
		t.Run(rule.name, func(t *testing.T) {
			resolved, err := rule.given.resolve()
			if err != nil {
				t.Fatal(err)
			}

			var got []string
			for _, state := range resolved.States {
				got = append(got, fmt.Sprint(rule.about(state)))
			}
			testkit.Equal(t, strings.Join(got, " "), rule.want)
		})
	}
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct {
		given   origins
		message string
	}{
		{origins{env: "TFOUT_STATE=a TFOUT_CONFIG=b"}, "TFOUT_STATE and TFOUT_CONFIG are both set"},
		{origins{file: "workspace: top", env: "TF_WORKSPACE=env"}, `TF_WORKSPACE is "env"`},
		{origins{flags: "--config=tfout.yml", file: "source: a", env: "TFOUT_STATE=b"}, "tfout.yml names other states"},
		{origins{flags: "--workspace=a", file: "states: [{source: s, workspace: b}]"}, "--workspace applies to no state"},
		{origins{env: "TFOUT_IF_LOCKED=never"}, "TFOUT_IF_LOCKED: expected one of"},
		{origins{flags: "--backend=s3 a"}, "a backend type and a source each name a state"},
		{origins{file: "source: a\nstates: [b]"}, "states names every state"},
		{origins{file: "states: [{name: a}]"}, "needs source, backend or object"},
		{origins{flags: "--lineage=l a b"}, "a lineage is one state's"},
		{origins{flags: "--lineage=l", file: "states: [{source: a, lineage: other}]"}, "lineage differs"},
		{origins{flags: "n=a n=b"}, `two states are named "n"`},
		{origins{flags: "- -"}, "read only once"},
		{origins{file: "source: ${UNSET}"}, "UNSET"},
	} {
		t.Run(c.message, func(t *testing.T) {
			_, err := c.given.resolve()
			testkit.Fails(t, err, fault.ErrUsage, c.message)
		})
	}
}

func TestAnUnknownKeyListsEveryValidOne(t *testing.T) {
	_, err := origins{file: "zzzzzz: 1"}.resolve()

	for _, option := range In(File) {
		testkit.Fails(t, err, fault.ErrUsage, option.Name)
	}
}

func TestResolveLeavesItsLayersAlone(t *testing.T) {
	parse := func() Layers {
		const text = "backend: s3\nbackend_config: {profile: p}\nstates: [{name: a, backend_config: {key: k}}]"
		return Layers{File: testkit.Must(FromFile([]byte(text), defaultFile, nil, nil))}
	}
	layers := parse()

	testkit.Must(Resolve(layers, Defaults{}))
	testkit.Equal(t, layers, parse())
}
