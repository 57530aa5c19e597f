package ref

import (
	"errors"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

var addresses = []struct{ text, instance, path string }{
	{"aws_vpc.main", "aws_vpc.main", ""},
	{"data.aws_ami.base-2.tags.Name", "data.aws_ami.base-2", "tags.Name"},
	{`aws_instance.web[007].tags["a.b"]`, "aws_instance.web[7]", `tags["a.b"]`},
	{`module.a["x.]"].module.b[0].data.t.n["\"-\u00e9"].l[1]`, `module.a["x.]"].module.b[0].data.t.n["\"-é"]`, "l[1]"},
	{`t.n["$${x}\n"]`, `t.n["$${x}\n"]`, ""},
	{`t.n["${x}"]`, `t.n["$${x}"]`, ""},
	{`module.data.t.module.id`, `module.data.t.module`, "id"},
	{"aws_instance.web[*].id", "aws_instance.web", "[].id"},
}

func TestParseAddress(t *testing.T) {
	for _, c := range addresses {
		t.Run(c.text, func(t *testing.T) {
			address := testkit.Must(ParseAddress(c.text))
			testkit.Equal(t, []string{address.Instance(), address.Path.String()}, []string{c.instance, c.path})
		})
	}

	for text, message := range map[string]string{
		"vpc_id": "a type and a name", "module.app": "a type and a name", "data.t": "a type and a name",
		"t.n[public].id": "single ones", "t.n[-1]": "a key is", `t.n["a]`: "a key is", "t.n.": "not a path",
		"t.n[0]id": "not a path", "t.n id": "not a path",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := ParseAddress(text)
			testkit.Fails(t, err, fault.ErrUsage, message)
		})
	}
}

// FuzzAddress holds that what `list --resources` prints is read back as the same instance.
func FuzzAddress(f *testing.F) {
	for _, c := range addresses {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		address, err := ParseAddress(text)
		if err != nil {
			testkit.Equal(t, errors.Is(err, fault.ErrUsage), true)
			return
		}

		again, err := ParseAddress(address.Instance())
		if err != nil || again.Instance() != address.Instance() || strings.ContainsAny(again.Instance(), "\r\n") {
			t.Errorf("%q is printed as %q, and read back as %q: %v", text, address.Instance(), again.Instance(), err)
		}
	})
}
