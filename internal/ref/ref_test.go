package ref

import (
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

var (
	plain    = Ref{Name: "vpc_id"}
	inState  = Ref{State: "net", Name: "vpc_id"}
	inGroup  = Ref{Group: "prod", State: "net", Name: "vpc_id"}
	variable = Ref{Host: "web.example.com", Name: "key_name", Alias: "key-name"}
)

func TestWhatANameMeans(t *testing.T) {
	for _, c := range []struct {
		text string
		of   Ref
		want Fit
	}{
		{"vpc_id", plain, ByFullName}, {"*.vpc_id", plain, ByFullName}, {"net.vpc_id", plain, NoFit},
		{"vpc_id", inState, ByBareName}, {"net.vpc_id", inState, ByFullName}, {"*.vpc_id", inState, ByFullName},
		{"net", inState, ByState}, {"vpc_*", inState, ByGlob}, {"n?t.*", inState, ByGlob}, {"vpc", inState, NoFit},
		{"prod.net.vpc_id", inGroup, ByFullName}, {"prod.net", inGroup, ByState}, {"prod.vpc_id", inGroup, NoFit},
		{"dev.net.vpc_id", inGroup, NoFit}, {"p*", inGroup, NoFit}, {"*.*", plain, NoFit},
		{"web.example.com.key_name", variable, ByFullName}, {"key_name", variable, ByBareName},
		{"key-name", variable, ByBareName}, {"web.example.com", variable, NoFit},
	} {
		t.Run(c.text+" for "+c.of.String(), func(t *testing.T) {
			testkit.Equal(t, testkit.Must(NewSet([]string{c.text})).Fit(c.of), c.want)

			if c.want > ByGlob && c.of.Host == "" {
				index := NewIndex([]Ref{c.of}, func(r Ref) Ref { return r })
				testkit.Equal(t, len(index.Find(testkit.Must(Parse(c.text)), c.want)), 1)
			}
		})
	}
}

func TestWhatIsPrintedIsAName(t *testing.T) {
	for _, r := range []Ref{plain, inState, inGroup, variable} {
		testkit.Equal(t, testkit.Must(NewSet([]string{r.String(), r.InGroup()})).Fit(r), ByFullName)
	}
}

func TestIndex(t *testing.T) {
	onlyInGroup := Ref{Group: "net", Name: "vpc_id"}
	index := NewIndex([]Ref{plain, inState, onlyInGroup}, func(r Ref) Ref { return r })
	find := func(text string) (found []string) {
		for _, hit := range index.Find(testkit.Must(Parse(text)), ByFullName, ByState) {
			found = append(found, hit.Item.InGroup()+" "+hit.Rest.String())
		}
		return found
	}

	testkit.Equal(t, find(`net.vpc_id.tags["a.b"]`), []string{`net.vpc_id tags["a.b"]`})
	testkit.Equal(t, find("net[*]"), []string{"net.vpc_id []"})
	testkit.Equal(t, find("net.absent"), []string(nil))
}

func TestChoose(t *testing.T) {
	refs := []Ref{plain, inState, {Name: "other"}}
	testkit.Equal(t, testkit.Must(Choose(refs, nil, []string{"net", "none_*"})), []Fit{ByGlob, NoFit, ByGlob})
	testkit.Equal(t, testkit.Must(Choose(refs, []string{"vpc_id"}, nil)), []Fit{ByFullName, ByBareName, NoFit})

	_, err := Choose(refs, []string{"none_*"}, nil)
	testkit.Fails(t, err, ErrNoOutput, `no output matches "none_*"`)
	_, err = Choose(refs, nil, []string{"othre"})
	testkit.Fails(t, err, ErrNoOutput, `did you mean "other"`)
	_, err = Choose(refs, []string{"a["}, nil)
	testkit.Fails(t, err, fault.ErrUsage, "not a valid name or glob")
}

func TestAStateInFrontOfAName(t *testing.T) {
	state := Ref{Group: "prod", State: "net"}
	for text, want := range map[string]string{"net.a.b": "a.b", "prod.net.a.b": "a.b", "*.a.b": "a.b", "nte.a.b": ""} {
		rest, isIn := testkit.Must(Parse(text)).InState(state)
		address, isMeant := AddressIn(state, text)
		testkit.Equal(t, []any{rest.String(), isIn, address, isMeant}, []any{want, want != "", want, want != ""})
	}
}

func TestSafeNames(t *testing.T) {
	const text = "1 é.b-c/"
	testkit.Equal(t, []string{Identifier(text), StateName("", text, "x"), GroupName(text), HostName(text)},
		[]string{"1___b_c_", "tf_1___b_c__x", "_1_é_b_c", "1_é.b-c"})
}

func TestMatchesStars(t *testing.T) {
	patterns := map[string]bool{`a.b[0]`: true, `a.*[0]`: true, `*.b*`: true, `a.b[?]`: false, `b*`: false}
	for pattern, want := range patterns {
		testkit.Equal(t, MatchesStars(pattern, "a.b[0]"), want)
	}
}

func BenchmarkFit(b *testing.B) {
	set, _ := NewSet([]string{"app.vpc_id"})
	for b.Loop() {
		set.Fit(Ref{State: "app", Name: "vpc_id"})
	}
}
