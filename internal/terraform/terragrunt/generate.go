package terragrunt

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file adds to a unit's code what its generate and remote_state blocks write.

// generateBlocks returns the strongest of each name. `generate` may also be an attribute.
func (c *config) generateBlocks() (blocks []part, err error) {
	taken := map[string]bool{}
	for _, f := range c.merged() {
		all := f.at("generate")
		names, namesErr := all.names()
		err = cmp.Or(err, namesErr)

		for _, name := range names {
			if !taken[name] {
				blocks = append(blocks, all.member(name))
				taken[name] = true
			}
		}
	}
	return blocks, err
}

// nameOf returns the name that a block's file has in the working folder.
func (c *code) nameOf(block part) (string, error) {
	path, err := block.member("path").text()
	if filepath.Dir(path) == c.config.dir() {
		return filepath.Base(path), err
	}
	return filepath.Clean(path), err
}

func isLoaded(name string) bool { return hcleval.IsConfigFile(name) && filepath.Dir(name) == "." }

// mayMatter is true for a block that seems to write a backend, or may replace one. The contents of the others often
// need what cannot be computed, such as the outputs of a dependency that was never applied.
func (c *code) mayMatter(block part) bool {
	contents := block.member("contents").tree
	if contents.Mentions("backend", "cloud {", "encryption") {
		return true
	}

	name, _ := c.nameOf(block)
	if strings.Contains(name, "override.") && !contents.Mentions("provider") {
		return true
	}
	replaced, exists := c.files[name]
	if !exists {
		return false
	}
	alone := code{files: map[string]hcleval.File{name: replaced}}
	return alone.backendType() != ""
}

// mayWrite is false if a file is there already, and the block leaves such a file alone.
func (c *code) mayWrite(block part, name string) (bool, error) {
	ifExists, err := block.member("if_exists").text()
	_, exists := c.files[name]
	switch {
	case err != nil || !isLoaded(name):
		return false, err
	case ifExists != "skip":
		return true, nil
	case !exists && c.moduleErr != nil:
		return false, fmt.Errorf("%s: if_exists = \"skip\" keeps the module's %s if it has one: %w",
			block.tree.Position(), name, c.moduleErr)
	}
	return !exists, nil
}

func (c *code) generate(block part) error {
	name, nameErr := c.nameOf(block)
	disabled, disabledErr := block.member("disable").text()
	if err := cmp.Or(nameErr, disabledErr); err != nil {
		return err
	}

	if disabled == "true" {
		ifDisabled, err := block.member("if_disabled").text()
		if ifDisabled == "remove" || ifDisabled == "remove_terragrunt" {
			c.remove(name)
		}
		return err
	}
	writes, err := c.mayWrite(block, name)
	if !writes {
		return err
	}

	contents, err := block.member("contents").secretText()
	if err != nil {
		return err
	}
	c.put(name, hcleval.File{
		Path:        block.tree.Position() + " (generate) " + name,
		Source:      []byte(contents + "\n"),
		SecretLines: block.file.unit.evaluator.SecretLines(block.member("contents").tree, block.file, contents),
	})
	return nil
}

// addRemoteState supplies the block that remote_state's settings go into, and notes whether that block is in force.
func (c *code) addRemoteState(remote remoteState) error {
	if remote.backend == "" {
		return nil
	}
	path := remote.tree.Position() + " (remote_state)"
	fileWith := func(more string) hcleval.File {
		return hcleval.File{Path: path, Source: fmt.Appendf(nil, "terraform {\nbackend %q {}\n%s}\n", remote.backend, more)}
	}

	if !remote.isGenerated {
		// The code must have the block, but perhaps in a module that is elsewhere. This name makes it the last override.
		if c.backendType() != remote.backend {
			c.put("~_override.tf", fileWith(""))
		}
		c.usesRemoteState = true
		return nil
	}

	name, err := c.nameOf(remote.member("generate"))
	if err != nil {
		return err
	}
	writes, err := c.mayWrite(remote.member("generate"), name)
	if !writes {
		return err
	}
	c.put(name, fileWith(encryptionBlock(remote.member("encryption"))))

	// An override file replaces the generated block whole.
	inForce, err := c.view().Backend()
	c.usesRemoteState = err == nil && strings.HasPrefix(inForce.Position, path)
	return err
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
	noTemplates := strings.NewReplacer("${", "$${", "%{", "%%{")

	var forProvider, forState strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		line := fmt.Sprintf("%s = %s\n", name, noTemplates.Replace(string(jsonvalue.Encode(settings[name]))))
		switch name {
		case "key_provider":
		case "enforced":
			forState.WriteString(line)
		case "fallback":
			forState.WriteString("fallback { method = method.unencrypted.fallback }\n")
		default:
			forProvider.WriteString(line)
		}
	}

	return fmt.Sprintf(`encryption {
  key_provider %q "default" {
    %s
  }
  method "aes_gcm" "default" { keys = key_provider.%[1]s.default }
  method "unencrypted" "fallback" {}
  state {
    method = method.aes_gcm.default
    %[3]s
  }
}
`, provider, forProvider.String(), forState.String())
}
