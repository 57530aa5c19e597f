package outputs_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tfout/tfout/outputs"
)

// These states are larger than what is always checked in full, so that the skipper does the work.

const largeResource = `{"mode":"managed","type":"t","name":"n","instances":[{"attributes":{"a":"\"}]\\","b":[1]}}]}`

// largeState has one more resource, as given, after 1 MB of others.
func largeState(last string) string {
	others := strings.Repeat(largeResource+",\n", 11_000)
	return header + `"outputs":{"a":{"value":"b"}},"resources":[` + others + last + "]}"
}

func TestDamageInWhatIsSkipped(t *testing.T) {
	whole := largeState(largeResource)
	for name, c := range map[string]struct{ input, want string }{
		"cut in a string":       {whole[:len(whole)-20], "cut off"},
		"cut before the end":    {whole[:len(whole)-1], "cut off"},
		"joined":                {whole + "\n" + whole, "more data follows"},
		"cut and joined":        {whole[:len(whole)-12] + whole, "invalid JSON at byte"},
		"joined in a string":    {largeState(`{"a":"b` + "{\n" + `"c":1}`), "invalid JSON at byte"},
		"a conflict within":     {largeState("{\n<<<<<<< HEAD\n\"a\":1\n=======\n\"a\":2\n>>>>>>> b\n}"), "merge conflict"},
		"a conflict between":    {largeState("<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n"), "merge conflict"},
		"a conflict at the end": {whole + "\n<<<<<<< HEAD\n", "merge conflict"},
		"zeros":                 {largeState("{" + strings.Repeat("\x00", 4096) + "}"), "invalid JSON at byte"},
	} {
		for _, options := range []outputs.Options{{ToEnd: true}, {Verify: true}} {
			_, err := outputs.Read(strings.NewReader(c.input), options)
			// A full check may meet the damage sooner, and so give it another name.
			if err == nil || options.ToEnd && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s, with %+v: got %v, want %q", name, options, err, c.want)
			}
		}
	}
}

func TestOnlyVerifyChecksTheGrammarOfWhatIsSkipped(t *testing.T) {
	for _, last := range []string{`{"a":tru}`, `{"a":1 "b":2}`, `{"a":"\x"}`, `{"a":[1}]`, "{\"a\":\"\xff\"}"} {
		if _, err := outputs.Read(strings.NewReader(largeState(last)), outputs.Options{ToEnd: true}); err != nil {
			t.Errorf("%s: %v", last, err)
		}

		largerThanTheWindow := `{"l":[` + strings.Repeat("[0],", 50_000) + last + "]}"
		for _, input := range []string{largeState(last), largeState(largerThanTheWindow)} {
			_, err := outputs.Read(strings.NewReader(input), outputs.Options{Verify: true})
			if err == nil || !strings.Contains(err.Error(), "invalid JSON at byte") {
				t.Errorf("%s, verified: %v", last, err)
			}
		}
	}
}

func TestWhatIsVisitedIsCheckedInFull(t *testing.T) {
	_, err := visited([]byte(largeState(strings.Replace(largeResource, "[1]", "[01]", 1))))
	if err == nil || !strings.Contains(err.Error(), "invalid JSON at byte") {
		t.Errorf("got %v", err)
	}
}

func TestSkippingAcrossReads(t *testing.T) {
	input := largeState(strings.Replace(largeResource, `"n"`, `"last"`, 1))
	var got []string
	_, err := outputs.Read(iotest.OneByteReader(strings.NewReader(input)), outputs.Options{
		WantName: func(_, name string) bool { return name == "last" },
		Visit: func(resource outputs.Resource) error {
			got = append(got, resource.Address+string(resource.Attributes))
			return nil
		},
	})
	if err != nil || strings.Join(got, " ") != `t.last{"a":"\"}]\\","b":[1]}` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDepthIsBounded(t *testing.T) {
	const depth = 30_000
	for _, input := range []string{
		header + `"resources":[` + strings.Repeat("[", depth),
		`{"format_version":"1.0","values":{"root_module":` + strings.Repeat(`{"child_modules":[`, depth),
	} {
		_, err := outputs.Read(strings.NewReader(input), outputs.Options{})
		if err == nil || errors.Is(err, outputs.ErrTruncated) || !strings.Contains(err.Error(), "nested too deeply") {
			t.Errorf("got %v", err)
		}
	}
}

func TestUncheckedAttributesAcrossReads(t *testing.T) {
	large := `{"a":"` + strings.Repeat(`\\\"}`, 100_000) + `"}`
	input := largeState(`{"mode":"managed","type":"t","name":"last","instances":[{"attributes":` + large + `}]}`)

	var last outputs.Resource
	options := outputs.Options{VisitChecks: true, Visit: func(resource outputs.Resource) error {
		last = resource
		last.Attributes = bytes.Clone(resource.Attributes)
		return resource.Check()
	}}
	_, err := outputs.Read(iotest.HalfReader(strings.NewReader(input)), options)
	if err != nil || !last.Unchecked || string(last.Attributes) != large {
		t.Errorf("got %d bytes, %v", len(last.Attributes), err)
	}

	_, err = outputs.Read(strings.NewReader(input[:len(input)-100]), options)
	if !errors.Is(err, outputs.ErrTruncated) {
		t.Errorf("cut off: got %v", err)
	}
}

// BenchmarkValueOf sets one attribute's value beside those of them all.
func BenchmarkValueOf(b *testing.B) {
	const tags = `{"Name":"web"}`
	attributes := strings.Repeat(`"some_setting":"a typical value",`, 50)
	input := header + `"outputs":{},"resources":[{"mode":"managed","type":"vm","name":"web","instances":[{"attributes":{` +
		attributes + `"tags":` + tags + `}}]}]}`

	measure := func(resource outputs.Resource) error {
		b.Run("one", func(b *testing.B) {
			for b.Loop() {
				resource.ValueOf([]byte(tags))
			}
		})
		b.Run("all", func(b *testing.B) {
			for b.Loop() {
				resource.Values()
			}
		})
		return nil
	}
	must(outputs.Read(strings.NewReader(input), outputs.Options{Visit: measure}))
}

func BenchmarkRead(b *testing.B) {
	const provider = `"provider":"provider[\"registry.terraform.io/hashicorp/aws\"]",`
	attributes := strings.Repeat(`"some_setting":"a typical value",`, 50)
	resource := `{"mode":"managed","type":"aws_instance","name":"web",` + provider +
		`"instances":[{"attributes":{` + attributes + `"id":"i-1"}}]},`
	input := header + `"outputs":{},"resources":[` + strings.Repeat(resource, 30_000) + "{}]}"

	visit := func(outputs.Resource) error { return nil }
	for name, options := range map[string]outputs.Options{
		"to the end":        {ToEnd: true},
		"verified":          {Verify: true},
		"none wanted":       {Visit: visit, WantName: func(_, _ string) bool { return false }},
		"visited":           {Visit: visit},
		"visited unchecked": {Visit: visit, VisitChecks: true},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			for b.Loop() {
				must(outputs.Read(strings.NewReader(input), options))
			}
		})
	}
}
