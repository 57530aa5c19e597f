package format

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

// loadInto takes NAME=VALUE, NAME for one that is withheld, and -NAME for one that is not chosen.
func loadInto(env environ.Env, id, values string) (environ.Env, []string) {
	load := ShellLoad{ID: id, Exists: map[string]bool{}}
	for word := range strings.FieldsSeq(values) {
		name, value, isGiven := strings.Cut(word, "=")
		load.Exists[strings.TrimPrefix(name, "-")] = true
		if name[0] != '-' {
			load.Variables = append(load.Variables, Variable{Name: name, Value: value, Withheld: !isGiven})
		}
	}

	variables, leftBehind := load.After(env, 40)
	return Apply(variables, env), leftBehind
}

func TestARivalUnsetsWhatItWouldLeaveBehind(t *testing.T) {
	env, _ := loadInto(environ.Env{"OWN": "x"}, "net", "VPC=v KEPT=n")
	env, _ = loadInto(env, "prod", "URL=p PW=p ONLY=p KEPT=p")
	env, leftBehind := loadInto(env, "dev", "URL=d PW")

	testkit.Equal(t, leftBehind, []string{"ONLY"})
	testkit.Equal(
		t,
		env,
		environ.Env{"OWN": "x", "VPC": "v", "KEPT": "p", "URL": "d", LoadsVariable: "net:KEPT,VPC dev:PW,URL"},
	)
}

func TestAStateThatIsLoadedAgain(t *testing.T) {
	env, _ := loadInto(environ.Env{}, "s", "A=1 B=1 GONE=1")
	env, leftBehind := loadInto(env, "s", "A=2 -B")

	testkit.Equal(t, len(leftBehind), 0)
	testkit.Equal(t, env, environ.Env{"A": "2", "B": "1", LoadsVariable: "s:A,B"})
}

func TestTheRecordCannotUnsetWhatTfoutNeverSets(t *testing.T) {
	env := environ.Env{"A": "1", "B": "1", "PATH": "/bin", "x;y": "1", LoadsVariable: "other:A,B,PATH,x;y"}
	env, _ = loadInto(env, "s", "A=2 B=2")
	testkit.Equal(t, []string{env["PATH"], env["x;y"]}, []string{"/bin", "1"})
}

func TestTheRecordKeepsToItsSize(t *testing.T) {
	env, _ := loadInto(environ.Env{}, "old", "A_NAME_OF_TWENTY_FIVE_LETTERS=1")
	env, _ = loadInto(env, "new", "ANOTHER_NAME=1")
	testkit.Equal(t, env[LoadsVariable], "new:ANOTHER_NAME")
}

// FuzzLoads holds that no record, whoever wrote it, makes tfout unset what it never sets or write a record too large.
func FuzzLoads(f *testing.F) {
	for _, seed := range []string{"", "net:KEPT,VPC dev:PW,URL", "other:A,B,PATH,x;y", "s:A s:B", ":,: :\n::A"} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, record string) {
		before := environ.Env{"A": "1", "B": "1", "C": "1", "PATH": "/bin", "x;y": "1", LoadsVariable: record}
		after, _ := loadInto(before, "s", "A=2 B=2")
		testkit.Equal(t, []string{after["A"], after["B"], after["PATH"], after["x;y"]}, []string{"2", "2", "/bin", "1"})

		written := after[LoadsVariable]
		if len(written) > 40 || formatLoads(parseLoads(written), 40) != written {
			t.Errorf("%q became %q, which is too long or is not read back the same", record, written)
		}
	})
}
