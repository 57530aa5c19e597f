package fileio_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/testkit"
)

func BenchmarkReadASmallFile(b *testing.B) {
	path := testkit.Write(filepath.Join(b.TempDir(), "prod.tfbackend"), `key = "prod"`)
	for b.Loop() {
		testkit.Must(fileio.ReadText(path))
	}
}

func BenchmarkDecode(b *testing.B) {
	state := testkit.LargeState(50, 300)
	for b.Loop() {
		testkit.Must(io.Copy(io.Discard, testkit.Must(fileio.Decode(strings.NewReader(state)))))
	}
}
