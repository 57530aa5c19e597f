package install

import (
	"encoding/json"
	"os"
	"runtime"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/version"
)

// This file copes with a copy of the collection that ansible-galaxy installed.

const galaxyManifest, galaxyFiles = "MANIFEST.json", "FILES.json"

// galaxyVersion returns the version of such a copy, if it needs nothing from this binary: it is no older, and carries
// a binary of its own for this machine.
func (b Bundle) galaxyVersion() (text string, isEnough bool) {
	var manifest struct {
		Info struct{ Version string } `json:"collection_info"`
	}
	content, _ := os.ReadFile(b.path(galaxyManifest))
	_ = json.Unmarshal(content, &manifest)

	hasBinary := fileio.Exists(b.path("bin/tfout-" + runtime.GOOS + "-" + runtime.GOARCH))
	return manifest.Info.Version, hasBinary && version.Compare(manifest.Info.Version, version.Number) >= 0
}

// galaxyEntries lists that copy's files as tfout's own record would, so that they are replaced or removed in the same
// way. Its binary must go too, since the plugins would prefer it.
func (b Bundle) galaxyEntries() (entries []string) {
	var listed struct {
		Files []struct {
			Name string
			Sum  string `json:"chksum_sha256"`
		}
	}
	content, _ := os.ReadFile(b.path(galaxyFiles))
	if json.Unmarshal(content, &listed) != nil {
		return nil
	}

	for _, file := range listed.Files {
		if file.Sum != "" {
			entries = append(entries, file.Sum+"  "+file.Name)
		}
	}
	manifest, _ := os.ReadFile(b.path(galaxyManifest))
	return append(entries, entry(galaxyFiles, content), entry(galaxyManifest, manifest))
}
