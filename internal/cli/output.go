package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// emitTo is emit for a command with -o. It never replaces what the call read, nor anything of Terraform's.
func emitTo(path string, data []byte, c config.Config, sources []load.Loaded) error {
	const hint = "name another file, such as tf.json"
	switch {
	case path == "" || path == "-":
		return emit(data)
	case c.File != "" && fileio.Absolute(path) == fileio.Absolute(c.File):
		return fault.Hint(fault.Usage("%s is the config file, which tfout never writes", path), hint)
	case hasTerraformName(path), hasTerraformName(fileio.Absolute(path)), holdsState(path, sources):
		return fault.Hint(fault.Usage("%s is a state or Terraform code, which tfout never writes", path), hint)
	}

	if err := fileio.Replace(path, data, 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// hasTerraformName leaves out .tfvars.json, which is a way to hand outputs to the next stack.
func hasTerraformName(path string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".backup"), ".json")
	isJSON := strings.HasSuffix(strings.ToLower(path), ".json")
	switch filepath.Ext(name) {
	case ".tf", ".tofu", ".hcl", ".tftest", ".tofutest", ".tfbackend":
		return true
	case ".tfstate":
		return !isJSON
	}
	return false
}

// holdsState goes by the content, and by whether the file was one of the sources.
func holdsState(path string, sources []load.Loaded) bool {
	target, err := os.Stat(path)
	if err != nil || !target.Mode().IsRegular() {
		return false
	}
	for _, state := range sources {
		if source, err := os.Stat(state.Location); err == nil && os.SameFile(source, target) {
			return true
		}
	}

	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()

	encrypted := errors.New("encrypted")
	state, err := outputs.Read(file, outputs.Options{Decrypt: func([]byte) ([]byte, error) { return nil, encrypted }})
	return errors.Is(err, encrypted) || err == nil && state.Serial != nil && state.Lineage != ""
}
