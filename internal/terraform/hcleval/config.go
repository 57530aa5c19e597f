// Package hcleval reads the little of a Terraform or OpenTofu configuration that says where its state is and how
// it is encrypted. Its errors give a position and never quote the code, which may hold credentials.
package hcleval

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Config is the Terraform configuration in one directory, as one of the two tools sees it. It is for one goroutine
// at a time.
type Config struct {
	dir string
	// files has the override files last, since they apply last.
	files []*file
	// Workspace is what terraform.workspace evaluates to.
	Workspace string
	// Flags are the -var and -var-file flags of the call, which beat every other source of variables' values.
	Flags []Flag
	// Inputs, if set, is the weakest source of variables' values. It returns null for one that it lacks.
	Inputs func(name string) (cty.Value, error)
	env    environ.Env
	// secretLines holds each file's File.SecretLines, by path.
	secretLines map[string]Lines

	evaluator   Evaluator
	declared    *declarations
	declaredErr error
	usedFlags   bool

	bytesRead, bytesParsed int64
}

type file struct {
	path     string
	override bool
	source   []byte
	// blocks holds those that have been parsed, by type.
	blocks map[string]hcl.Blocks
}

// Standalone returns the configuration of a state that has no directory. It has no files, variables or locals.
func Standalone(env environ.Env) *Config { return &Config{env: env} }

// Env returns the environment that the configuration is evaluated in.
func (c *Config) Env() environ.Env { return c.env }

// Load returns a directory as OpenTofu sees it and, only if Terraform sees other files there, as Terraform does.
func Load(dir string, env environ.Env) (tofu, terraform *Config, err error) {
	files, err := FilesIn(dir)
	if err != nil {
		return nil, nil, err
	}
	tofu, terraform = Assemble(dir, files, env)
	return tofu, terraform, nil
}

// File is a file of configuration. Source is nil for one that is to be read from Path.
type File struct {
	Path   string
	Source []byte
	// SecretLines are those of a generated file that were computed from a secret.
	SecretLines Lines
}

// IsConfigFile is true for the name of a file that Terraform or OpenTofu loads.
func IsConfigFile(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return !strings.HasPrefix(name, ".") && (extension == ".tf" || extension == ".tofu")
}

// FilesIn returns a directory's configuration, by file name.
func FilesIn(dir string) (map[string]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fault.WithoutPath(err)
	}

	files := map[string]File{}
	for _, entry := range entries {
		if !entry.IsDir() && IsConfigFile(entry.Name()) {
			files[entry.Name()] = File{Path: filepath.Join(dir, entry.Name())}
		}
	}
	return files, nil
}

// Assemble is Load for files that would be put together in dir.
func Assemble(dir string, files map[string]File, env environ.Env) (tofu, terraform *Config) {
	secretLines := map[string]Lines{}
	tofu = &Config{dir: dir, env: env, secretLines: secretLines}
	terraform = &Config{dir: dir, env: env, secretLines: secretLines}

	for _, name := range slices.Sorted(maps.Keys(files)) {
		secretLines[files[name].Path] = files[name].SecretLines
		plain, isJSON := strings.CutSuffix(name, ".json")
		extension := filepath.Ext(plain)
		stem := strings.TrimSuffix(plain, extension)
		found := &file{
			path: files[name].Path, source: files[name].Source, blocks: map[string]hcl.Blocks{},
			override: stem == "override" || strings.HasSuffix(stem, "_override"),
		}

		shadow := stem + ".tofu"
		if isJSON {
			shadow += ".json"
		}

		if extension == ".tf" {
			terraform.files = append(terraform.files, found)
		}
		if extension == ".tofu" || files[shadow].Path == "" {
			tofu.files = append(tofu.files, found)
		}
	}

	tofu.sortFiles()
	terraform.sortFiles()
	if len(terraform.files) == 0 || slices.Equal(tofu.files, terraform.files) {
		terraform = nil
	}
	return tofu, terraform
}

func (c *Config) sortFiles() {
	overrides := slices.DeleteFunc(slices.Clone(c.files), func(f *file) bool { return !f.override })
	c.files = append(slices.DeleteFunc(c.files, func(f *file) bool { return f.override }), overrides...)
}

// HasFiles reports whether the directory holds any configuration.
func (c *Config) HasFiles() bool { return len(c.files) > 0 }

// Block is a backend or cloud block.
type Block struct {
	Type string
	// Position is the file and line.
	Position string
	Fields   Fields
}

// Backend returns the block that is in force, or nil if there is none.
func (c *Config) Backend() (*Block, error) {
	var found *Block
	schema := []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "state_store", LabelNames: []string{"type"}},
	}
	err := c.eachInTerraform(schema, func(block *hcl.Block, in *file) error {
		if found != nil && !in.override {
			return fmt.Errorf("two backends are configured, at %s and %s", found.Position, position(block.DefRange))
		}
		if c.isOnSecretLine(block.DefRange) {
			return WouldShowSecret("the backend block at " + position(block.DefRange))
		}

		found = &Block{Type: block.Type, Position: position(block.DefRange)}
		if block.Type == "backend" {
			found.Type = block.Labels[0]
		}
		var err error
		found.Fields, err = FieldsOf(block.Body)
		return err
	})
	return found, err
}

// Encryption returns the bodies of the encryption blocks, in the order that they apply.
func (c *Config) Encryption() (bodies []hcl.Body, err error) {
	err = c.eachInTerraform([]hcl.BlockHeaderSchema{{Type: "encryption"}}, func(block *hcl.Block, _ *file) error {
		bodies = append(bodies, block.Body)
		return nil
	})
	return bodies, err
}

func (c *Config) eachInTerraform(schema []hcl.BlockHeaderSchema, visit func(block *hcl.Block, in *file) error) error {
	mentions := func(source []byte) bool {
		return bytes.Contains(source, []byte("terraform")) &&
			slices.ContainsFunc(schema, func(s hcl.BlockHeaderSchema) bool { return bytes.Contains(source, []byte(s.Type)) })
	}
	return c.each(hcl.BlockHeaderSchema{Type: "terraform"}, mentions, func(terraform *hcl.Block, in *file) error {
		content, _, diagnostics := terraform.Body.PartialContent(&hcl.BodySchema{Blocks: schema})
		if diagnostics.HasErrors() {
			return Error(diagnostics)
		}
		for _, block := range content.Blocks {
			if err := visit(block, in); err != nil {
				return err
			}
		}
		return nil
	})
}

// each visits the top-level blocks of one type. Parsing is the slow part, so only the blocks of that type are parsed,
// and only in the files that mention it.
func (c *Config) each(
	header hcl.BlockHeaderSchema, mentions func([]byte) bool, visit func(block *hcl.Block, in *file) error,
) error {
	for _, f := range c.files {
		if err := c.read(f); err != nil {
			return err
		}
		if !mentions(f.source) {
			continue
		}

		blocks, err := c.blocksIn(f, header)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			if err := visit(block, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Config) read(f *file) error {
	if f.source != nil {
		return nil
	}

	source, err := readRegular(f.path)
	if err != nil {
		return err
	}

	c.bytesRead += int64(len(source))
	if c.bytesRead > fileio.MaxDirectory.Bytes {
		return fileio.MaxDirectory.Exceeded()
	}
	f.source = source
	return nil
}

func (c *Config) blocksIn(f *file, header hcl.BlockHeaderSchema) (hcl.Blocks, error) {
	if blocks, parsed := f.blocks[header.Type]; parsed {
		return blocks, nil
	}

	var blocks hcl.Blocks
	for _, part := range excerptsFor(header.Type, f.source, f.path) {
		body, err := part.parse(f.path)
		if err != nil {
			return nil, err
		}
		c.bytesParsed += int64(len(part.source))
		if c.bytesParsed > fileio.MaxParsedHCL.Bytes {
			return nil, fmt.Errorf("%s: %w", f.path, fileio.MaxParsedHCL.Exceeded())
		}

		content, _, diagnostics := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{header}})
		if diagnostics.HasErrors() {
			return nil, Error(diagnostics)
		}
		blocks = append(blocks, content.Blocks...)
	}
	f.blocks[header.Type] = blocks
	return blocks, nil
}

// readRegular refuses a pipe, since opening one would wait for a writer.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return fileio.ReadText(path)
}
