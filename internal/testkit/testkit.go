// Package testkit holds what several packages' tests share: assertions, composed states, and loopback mocks.
// Only tests import it.
package testkit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Canary stands for a secret, and must never be printed where a test looks for it.
const Canary = "canary-7f3a91c2-secret"

// Object is a JSON object.
type Object = map[string]any

// Must is for a test's own set-up, which panics if it fails.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must without a value.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Equal compares deeply, and shows a difference as JSON.
func Equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %.3000s\nwant %.3000s", Encode(got), Encode(want))
	}
}

// Has looks for each of wanted in text.
func Has(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in: %s", part, text)
		}
	}
}

// Fails wants an error of a kind, whose text or hint has each of wanted and not the canary. A nil kind is any.
func Fails(t testing.TB, err, kind error, wanted ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want one of the kind %v", err, kind)
	}

	text := err.Error() + "\nhint: " + fault.HintOf(err, fault.AsFlag)
	Has(t, text, wanted...)
	if strings.Contains(text, Canary) {
		t.Errorf("the secret is in: %s", text)
	}
}

// DecodeObject keeps numbers as their digits, so that comparing is exact.
func DecodeObject(text string) (object Object) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		panic(fmt.Sprintf("%v in %.2000s", err, text))
	}
	return object
}

// Encode returns a value as JSON.
func Encode(value any) string { return string(Must(json.Marshal(value))) }

// ValuesOf reads what `output -json` printed.
func ValuesOf(outputJSON string) Object {
	values := Object{}
	for name, entry := range DecodeObject(outputJSON) {
		values[name] = entry.(Object)["value"]
	}
	return values
}

// KeysOf returns a map's keys in order.
func KeysOf[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// Write makes a file and its folders, and returns its path.
func Write(path, content string) string {
	Check(os.MkdirAll(filepath.Dir(path), 0o700))
	Check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Gzipped compresses text.
func Gzipped(content string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	Must(io.WriteString(writer, content))
	Check(writer.Close())
	return packed.String()
}

// Noise returns text that does not compress much, the same on every run.
func Noise(size int) string {
	data := make([]byte, size)
	Must(rand.NewChaCha8([32]byte{1}).Read(data))
	return base64.StdEncoding.EncodeToString(data)
}

// Fixture returns a file from testdata/states, which the real tools wrote.
func Fixture(name string) string { return string(Must(os.ReadFile(FixturePath(name)))) }

// FixturePath returns where that file is.
func FixturePath(name string) string { return filepath.Join(repository, "testdata", "states", name) }

// repository is found before any test changes the working directory.
var repository = func() string {
	dir := Must(os.Getwd())
	for !fileio.Exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}()
