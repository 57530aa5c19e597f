package format

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func render(dialect string, variable Variable) (string, error) {
	variable.Output = "out"
	if variable.Name == "" {
		variable.Name = "TF_OUT_X"
	}
	text, err := testkit.Must(FindDialect(dialect)).Render([]Variable{variable})
	return string(text), err
}

func TestFileDialects(t *testing.T) {
	for _, c := range []struct {
		dialect  string
		variable Variable
		want     string
	}{
		{"docker", Variable{Value: ` "a" $b #c `}, "TF_OUT_X= \"a\" $b #c \n"},
		{"gitlab", Variable{Value: `"a=%C3%A9" 5$`}, "TF_OUT_X=\"a=%C3%A9\" 5$\n"},
		{"gitlab", Variable{Withheld: true}, ""},
		{"azure", Variable{Value: "1%0A\r\n]"}, "##vso[task.setvariable variable=TF_OUT_X]1%AZP250A%0D%0A]\n"},
		{"azure", Variable{Value: "s", Sensitive: true}, "##vso[task.setvariable variable=TF_OUT_X;issecret=true]s\n"},
	} {
		t.Run(c.dialect, func(t *testing.T) { testkit.Equal(t, testkit.Must(render(c.dialect, c.variable)), c.want) })
	}
}

func TestWhatADialectCannotCarry(t *testing.T) {
	for _, c := range []struct {
		dialect  string
		variable Variable
		message  string
	}{
		{"docker", Variable{Value: testkit.Canary + "\nOTHER=1"}, "a line break"},
		{"docker", Variable{Value: "a\r"}, "a line break"},
		{"docker", Variable{Value: strings.Repeat("x", 64<<10)}, "64 KiB"},
		{"gitlab", Variable{Value: "a\nOTHER=1"}, "a line break"},
		{"gitlab", Variable{Value: "a "}, "white space"},
		{"gitlab", Variable{Value: "$CI_JOB_TOKEN"}, "expand"},
		{"gitlab", Variable{Value: "pa$$word"}, "expand"},
		{"gitlab", Variable{Value: "%CI_JOB_TOKEN%"}, "expand"},
		{"azure", Variable{Value: testkit.Canary + "\n", Sensitive: true}, "a line break in a secret"},
		{"azure", Variable{Value: "$(System.AccessToken)"}, "expand"},
		{"azure", Variable{Name: "SECRET_KEY"}, "the agent's own"},
		{"azure", Variable{Name: "TF_VAR_a;isoutput"}, "not a name"},
	} {
		t.Run(c.dialect+" "+c.message, func(t *testing.T) {
			_, err := render(c.dialect, c.variable)
			testkit.Fails(t, err, nil, `output "out"`, c.message, "--exclude")
		})
	}
}

func TestGitLabsLimits(t *testing.T) {
	testkit.Equal(t, pastGitLabLimit([]byte(strings.Repeat("A="+strings.Repeat("a", 400)+"\n", 20))), "")
	testkit.Has(t, pastGitLabLimit([]byte(strings.Repeat("A=1\n", 21))), "21 variables", "takes 20")
	testkit.Has(t, pastGitLabLimit([]byte("A="+testkit.Noise(8000)+"\n")), "once gzipped", "takes 5120")
}
