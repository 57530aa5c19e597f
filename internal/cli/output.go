package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// destination is where a command with -o writes.
type destination struct{ path string }

func newDestination(command *cobra.Command) *destination {
	d := &destination{}
	command.Flags().StringVarP(&d.path, "output", "o", "", "replace `FILE` in one step, with mode 0600")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("output") && d.path == "" {
			return fault.Usage("--output cannot be empty")
		}
		return nil
	}
	return d
}

func (d *destination) isStdout() bool { return d.path == "" || d.path == "-" }

func (d *destination) hasSuffix(suffix string) bool {
	return strings.HasSuffix(strings.ToLower(d.path), suffix)
}

// write never replaces what the call read, nor anything of Terraform's.
func (d *destination) write(data []byte, c config.Config, sources []*estate.State) error {
	const hint = "name another file, such as tf.json"
	switch path := d.path; {
	case d.isStdout():
		return emit(data)
	case c.File != "" && fileio.Absolute(path) == fileio.Absolute(c.File):
		return fault.Hint(fault.Usage("%s is the config file, which tfout never writes", path), hint)
	case hasTerraformName(path), hasTerraformName(fileio.Absolute(path)), holdsState(path, sources):
		return fault.Hint(fault.Usage("%s is a state or Terraform code, which tfout never writes", path), hint)
	case d.hasSuffix(".tfvars") && jsonvalue.IsValid(data):
		return d.notTfvars("JSON")
	}

	if err := fileio.Replace(d.path, data, 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", fault.Argument(d.path), err)
	}
	return nil
}

// writePieces is write for a text in pieces, which standard output takes as they are.
func (d *destination) writePieces(pieces [][]byte, c config.Config, sources []*estate.State) error {
	if !d.isStdout() {
		return d.write(slices.Concat(pieces...), c, sources)
	}

	for _, piece := range pieces {
		if err := emit(piece); err != nil {
			return err
		}
	}
	return nil
}

func (d *destination) notTfvars(content string) error {
	return fault.Hint(fault.Usage("Terraform reads %s as HCL, and this would be %s", d.path, content),
		"use `tfout vars --format tfvars`, or `tfout vars --plain` with a name that ends in .tfvars.json")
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
func holdsState(path string, sources []*estate.State) bool {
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

// formatFlag is a --format with a fixed list of choices, of which the first is the default.
type formatFlag struct {
	name    string
	choices []string
	flag    *pflag.Flag
}

func newFormatFlag(command *cobra.Command, choices ...string) *formatFlag {
	f := &formatFlag{choices: choices}
	command.Flags().StringVar(&f.name, "format", choices[0], "the `FORMAT`: "+strings.Join(choices, ", "))
	f.flag = command.Flags().Lookup("format")
	complete(command, "format", func() []string { return choices })
	return f
}

// followEnding takes the format from the file's name, as its reader will, unless the flag is given.
func (f *formatFlag) followEnding(out *destination) {
	if !f.flag.Changed && (out.hasSuffix(".yml") || out.hasSuffix(".yaml")) {
		f.name = "yaml"
	}
}

func (f *formatFlag) check() error {
	if slices.Contains(f.choices, f.name) {
		return nil
	}
	return fault.Hint(fault.Usage("unknown format %q", fault.Argument(f.name)),
		"the formats are "+strings.Join(f.choices, ", "))
}
