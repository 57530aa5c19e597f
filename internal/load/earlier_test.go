package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

// kept is one version in a made-up store. Its number in the list is its serial and its ID, and a minute in its time.
type kept struct {
	run, operation string
	// attributes are those of the one resource.
	attributes, lineage string
}

var firstWrite = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

// withHistory returns a loader for a store that has these versions, the oldest first, and counts of what it was asked
// for.
func withHistory(versions []kept) (_ Loader, listed, opened *atomic.Int64) {
	listed, opened = new(atomic.Int64), new(atomic.Int64)
	open := func(_ context.Context, config backends.Config) (*backends.Stream, error) {
		opened.Add(1)
		serial, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(config.Version, strconv.Itoa(len(versions)-1)), "v"))
		if err != nil || serial >= len(versions) {
			return nil, backends.ErrNotFound
		}

		text := fmt.Sprintf(`{"version":4,"serial":%d,"lineage":%q,"outputs":{},"resources":[
			{"mode":"data","type":"clock","name":"now","instances":[{"attributes":{"time":%[1]d}}]},
			{"mode":"managed","type":"vm","name":"a","instances":[{"attributes":%[3]s}]}]}`,
			serial, cmp.Or(versions[serial].lineage, "one"), versions[serial].attributes)
		return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader(text))}, nil
	}

	list := func(_ context.Context, _ backends.Config, yield func(backends.Version) bool) error {
		for i, version := range slices.Backward(versions) {
			listed.Add(1)
			endsRun := i < len(versions)-1 && versions[i+1].run != "" && versions[i+1].run != version.run
			if !yield(backends.Version{
				ID: fmt.Sprint("v", i), Written: firstWrite.Add(time.Duration(i)*time.Minute + time.Millisecond),
				Run: version.run, Operation: version.operation, EndsRun: endsRun,
			}) {
				break
			}
		}
		return nil
	}
	return Loader{
		Drivers: backends.Drivers{{Name: "kept", Open: open, Versions: list}},
		Env:     environ.Env{},
	}, listed, opened
}

func readKept(t *testing.T, l Loader, at string, request Request) *estate.State {
	t.Helper()
	spec := Spec{Backend: "kept"}
	if at != "" {
		spec.At = testkit.Must(ParseMoment(at))
	}
	request.Specs, request.Timeout, request.Started = []Spec{spec}, time.Minute, time.Now()
	return testkit.Must(l.Read(t.Context(), request))[0]
}

func since(moment Moment) Request {
	return Request{Since: func(states []*estate.State) (map[*estate.State]Moment, error) {
		return map[*estate.State]Moment{states[0]: moment}, nil
	}}
}

func TestPreviousIsTheStateBeforeTheLastApplyThatChangedSomething(t *testing.T) {
	first, second := kept{
		run:        "a",
		attributes: `{"id":"1"}`,
	}, kept{
		run:        "b",
		operation:  "apply",
		attributes: `{"id":"2","tags":null}`,
	}
	for name, test := range map[string]struct {
		versions []kept
		want     string
	}{
		"one version each":  {[]kept{first, second}, "v0"},
		"saves in between":  {[]kept{first, {run: "b", attributes: `{"id":"half"}`}, second}, "v0"},
		"a later change":    {[]kept{first, second, {run: "c", attributes: `{"id":"2","tags":{"a":"b"}}`}}, "v1"},
		"only data differs": {[]kept{first, second, {run: "c", attributes: second.attributes}}, "v0"},
		"only blanks do":    {[]kept{first, second, {run: "c", attributes: `{"id": "2", "tags": {}, "note": ""}`}}, "v0"},
		"not an apply": {
			[]kept{first, second, {run: "c", operation: "refresh", attributes: `{"id":"2","ip":"new"}`}}, "v0",
		},
		"no earlier one":   {[]kept{first}, "`none`"},
		"only a first run": {[]kept{first, {run: "a", attributes: `{}`}}, "`none`"},
		"no evidence":      {[]kept{{attributes: `{}`}, {attributes: `{"id":"1"}`}}, "baseline"},
		"another lineage":  {[]kept{{run: "a", attributes: `{}`, lineage: "old"}, second}, "another state"},
	} {
		t.Run(name, func(t *testing.T) {
			l, _, _ := withHistory(test.versions)
			at, compared := readKept(t, l, Previous, Request{}), readKept(t, l, "", since(Moment{IsPrevious: true}))
			if strings.HasPrefix(test.want, "v") {
				testkit.Equal(t, errors.Join(at.Err, compared.Err), nil)
				testkit.Equal(t, []string{at.Version, compared.Earlier.Version}, []string{test.want, test.want})
				return
			}

			testkit.Fails(t, at.Err, nil, test.want)
			testkit.Fails(t, compared.Err, nil, test.want)
			testkit.Equal(t, IsAbsent(compared.Err), false)
		})
	}
}

func manyRuns(count int) (versions []kept) {
	for i := range count {
		versions = append(versions, kept{run: fmt.Sprint("run", i), attributes: fmt.Sprintf(`{"id":"%d"}`, i)})
	}
	return versions
}

func TestPreviousReadsOnlyTheNewestVersions(t *testing.T) {
	l, listed, opened := withHistory(manyRuns(10_000))
	testkit.Equal(t, readKept(t, l, Previous, Request{}).Version, "v9998")
	if listed.Load() > 2 || opened.Load() > 5 {
		t.Errorf("it listed %d, and opened %d", listed.Load(), opened.Load())
	}
}

func TestAVersionByItsSerialTimeOrID(t *testing.T) {
	l, _, _ := withHistory(manyRuns(5))
	for at, want := range map[string]string{
		"2": "v2", "v1": "v1", "2026-12-01T09:03:00Z": "v3", "2026-12-01 10:02:59+01:00": "v2", "2030-01-01T00:00:00Z": "v4",
	} {
		testkit.Equal(t, readKept(t, l, at, Request{}).Version, want)
	}
	for _, at := range []string{"7", "v9", "2026-12-01T08:00:00Z"} {
		testkit.Fails(t, readKept(t, l, at, Request{}).Err, backends.ErrNoVersion, "tfout history")
	}

	for _, text := range []string{"2026-12-01", "2026-12-01T09:00:00"} {
		_, err := ParseMoment(text)
		testkit.Fails(t, err, fault.ErrUsage, "zone")
	}
	testkit.Equal(t, testkit.Must(ParseMoment("1764580000123456")).ID, "1764580000123456")
}

func TestAHistoryHasEachVersionsSerial(t *testing.T) {
	l, listed, _ := withHistory(manyRuns(100))
	history := readKept(t, l, "", Request{Purpose: History, MaxVersions: 2}).History
	testkit.Equal(t, []uint64{*history[0].Serial, *history[1].Serial}, []uint64{99, 98})
	testkit.Equal(t, listed.Load(), int64(2))
}
