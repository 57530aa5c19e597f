package terragrunt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file gathers the Terraform code that a unit runs, as far as it can hold a backend or encryption.

// code is a working folder's files, by name.
type code map[string]hcleval.File

// assembleCode lays the unit's own files over its module's, and the generated ones over both.
func (c *config) assembleCode(remote remoteState) (code, error) {
	files, moduleErr := c.moduleFiles()
	own, err := hcleval.FilesIn(c.dir())
	if err != nil {
		return nil, err
	}
	maps.Copy(files, own)

	blocks, err := c.generateBlocks()
	if err != nil && remote.backend == "" {
		return nil, err
	}
	var unlikely []part
	for _, block := range blocks {
		if !block.member("contents").tree.Mentions("backend", "cloud {", "encryption") {
			unlikely = append(unlikely, block)
		} else if err := files.generate(block); err != nil {
			return nil, err
		}
	}

	if remote.backend != "" {
		return files, files.addRemoteState(remote)
	}
	if files.backendType() != "" {
		return files, nil
	}
	return files, files.searchFurther(unlikely, moduleErr)
}

// searchFurther rules out every other place for a backend, before the state is taken to be local.
func (files code) searchFurther(blocks []part, moduleErr error) error {
	var firstErr error
	for _, block := range blocks {
		firstErr = cmp.Or(firstErr, files.generate(block))
	}

	if files.backendType() != "" {
		return nil
	}
	return cmp.Or(firstErr, moduleErr)
}

// moduleFiles returns those of a module on this disk. The error says why there may be others.
func (c *config) moduleFiles() (code, error) {
	source := c.strongest("terraform", "source")
	address, err := source.text()
	address = cmp.Or(c.own.unit.query.Env.Get("TG_SOURCE"), address)
	if err != nil || address == "" {
		return code{}, err
	}

	files, err := hcleval.FilesIn(c.resolve(address))
	if err != nil {
		return code{}, errors.New("the unit names no backend, and its module, which may have one, is not on this disk")
	}
	return files, nil
}

// generateBlocks returns the strongest of each name. `generate` may also be an attribute.
func (c *config) generateBlocks() (blocks []part, err error) {
	taken := map[string]bool{}
	for _, f := range c.merged() {
		all := part{f, f.tree.Member("generate")}
		names, namesErr := all.names()
		err = cmp.Or(err, namesErr)

		for _, name := range names {
			if !taken[name] {
				blocks, taken[name] = append(blocks, all.member(name)), true
			}
		}
	}
	return blocks, err
}

func (files code) generate(block part) error {
	name, nameErr := block.member("path").text()
	disabled, disabledErr := block.member("disable").text()
	ifExists, ifExistsErr := block.member("if_exists").text()
	if err := cmp.Or(nameErr, disabledErr, ifExistsErr); err != nil {
		return err
	}

	name = filepath.Clean(name)
	isLoaded := hcleval.IsConfigFile(name) && filepath.Dir(name) == "."
	if !isLoaded || disabled == "true" || ifExists == "skip" && files[name].Path != "" {
		return nil
	}

	contents, err := block.member("contents").secretText()
	if err != nil {
		return err
	}
	files[name] = hcleval.File{
		Path:        block.tree.Position() + " (generate) " + name,
		Source:      []byte(contents + "\n"),
		SecretLines: block.file.unit.evaluator.SecretLines(block.member("contents").tree, block.file, contents),
	}
	return nil
}

// backendType is empty if there is no backend. What cannot be parsed counts as one, so that its error is seen.
func (files code) backendType() string {
	tofu, _ := hcleval.Assemble("", files, nil)
	block, err := tofu.Backend()
	switch {
	case err != nil:
		return "unknown"
	case block == nil:
		return ""
	}
	return block.Type
}

// addRemoteState supplies the block that remote_state's settings go into, unless the code has it.
func (files code) addRemoteState(remote remoteState) error {
	generated, err := remote.member("generate").member("path").text()
	if err != nil {
		return err
	}
	delete(files, filepath.Clean(generated))

	var body string
	if generated != "" || files.backendType() != remote.backend {
		body = fmt.Sprintf("backend %q {}\n", remote.backend)
	}
	if generated != "" {
		body += encryptionBlock(remote.member("encryption"))
	}

	// As the last override file, it replaces any other backend.
	files["~_override.tf"] = hcleval.File{
		Path: remote.tree.Position() + " (remote_state)", Source: []byte("terraform {\n" + body + "}\n"),
	}
	return nil
}

// encryptionBlock writes what Terragrunt generates for remote_state's encryption. If that cannot be computed it is
// empty, and an encrypted state then says that it needs TF_ENCRYPTION.
func encryptionBlock(encryption part) string {
	value, err := encryption.value(nil)
	if err != nil || !isObject(value) {
		return ""
	}
	settings, _ := hcleval.Plain(value).(map[string]any)
	provider, _ := settings["key_provider"].(string)
	delete(settings, "key_provider")

	var lines strings.Builder
	noTemplates := strings.NewReplacer("${", "$${", "%{", "%%{")
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&lines, "%s = %s\n", name, noTemplates.Replace(string(jsonvalue.Encode(settings[name]))))
	}
	return fmt.Sprintf(`encryption {
  key_provider %q "default" {
    %s
  }
  method "aes_gcm" "default" { keys = key_provider.%[1]s.default }
  state { method = method.aes_gcm.default }
}
`, provider, lines.String())
}
