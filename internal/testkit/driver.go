package testkit

import (
	"errors"
	"io"
	"iter"
	"maps"
	"testing"

	"github.com/tfout/tfout/backends"
)

// Read opens a state through one driver, and returns its bytes and the kind of credential that was used.
func Read(t testing.TB, driver backends.Driver, source backends.Source) (content, credential string, err error) {
	source.Backend = driver.Name
	stream, err := backends.Drivers{driver}.Open(t.Context(), source)
	if err != nil {
		return "", "", err
	}

	data, err := io.ReadAll(stream)
	return string(data), stream.Credential, errors.Join(err, stream.Close())
}

// Reads wants a driver to give this content, with a credential whose description has this in it.
func Reads(t testing.TB, driver backends.Driver, source backends.Source, content, credential string) {
	t.Helper()
	got, used, err := Read(t, driver, source)
	if err != nil {
		t.Fatal(err)
	}

	Equal(t, got, content)
	Has(t, used, credential)
}

// Refuses wants a driver to fail, as Fails does.
func Refuses(t testing.TB, driver backends.Driver, source backends.Source, kind error, wanted ...string) {
	t.Helper()
	_, _, err := Read(t, driver, source)
	Fails(t, err, kind, wanted...)
}

// With returns the settings with more laid over them.
func With(settings, more Object) Object {
	merged := maps.Clone(settings)
	maps.Copy(merged, more)
	return merged
}

// Lock looks at a state's lock through one driver.
func Lock(t testing.TB, driver backends.Driver, source backends.Source) (backends.Lock, error) {
	source.Backend = driver.Name
	return backends.Drivers{driver}.Lock(t.Context(), source)
}

// List lists what a pattern might match through one driver.
func List(t testing.TB, driver backends.Driver, pattern backends.Source) ([]backends.Listed, error) {
	pattern.Backend = driver.Name
	return backends.Drivers{driver}.List(t.Context(), pattern)
}

// Versions yields a state's versions through one driver.
func Versions(t testing.TB, driver backends.Driver, source backends.Source) iter.Seq2[backends.Version, error] {
	source.Backend = driver.Name
	return backends.Drivers{driver}.Versions(t.Context(), source)
}

// AllVersions returns them as far as the first error.
func AllVersions(t testing.TB, driver backends.Driver, source backends.Source) (all []backends.Version, _ error) {
	for version, err := range Versions(t, driver, source) {
		if err != nil {
			return all, err
		}
		all = append(all, version)
	}
	return all, nil
}
