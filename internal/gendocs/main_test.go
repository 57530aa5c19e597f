package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/plugin"
	"github.com/tfout/tfout/internal/version"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, want := range files() {
		if read(t, path) != want {
			t.Errorf("%s is stale; run `make generate`", path)
		}
	}
}

func TestCollectionMatchesTheBinary(t *testing.T) {
	for path, line := range map[string]string{
		"ansible/collection/galaxy.yml":                     "version: " + version.Number,
		"ansible/collection/plugins/plugin_utils/binary.py": `PROTOCOL = "` + plugin.Protocol + `"`,
	} {
		if !strings.Contains(read(t, path), "\n"+line+"\n") {
			t.Errorf("%s lacks the line %s", path, line)
		}
	}
}

func TestCollectionHasTheLicence(t *testing.T) {
	if read(t, "ansible/collection/LICENSE") != read(t, "LICENSE") {
		t.Error("ansible/collection/LICENSE differs from LICENSE")
	}
}
