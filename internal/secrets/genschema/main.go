// Command genschema writes the table of providers' sensitive attributes. It takes the output of
// `providers schema -json` on standard input, and each provider's version as an argument NAME=VERSION.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/secrets"
)

func main() {
	var all tfjson.ProviderSchemas
	if err := json.NewDecoder(os.Stdin).Decode(&all); err != nil {
		log.Fatal(err)
	}
	fmt.Print(table(all, os.Args[1:]))
}

func table(all tfjson.ProviderSchemas, versions []string) string {
	var lines []string
	for _, version := range versions {
		lines = append(lines, "# "+strings.Replace(version, "=", " ", 1))
	}

	for _, provider := range all.Schemas {
		kinds := map[string]map[string]*tfjson.Schema{"": provider.ResourceSchemas, "data.": provider.DataSourceSchemas}
		for prefix, types := range kinds {
			for name, schema := range types {
				if words := wordsOfBlock("", schema.Block); len(words) > 0 {
					slices.Sort(words)
					lines = append(lines, prefix+name+" "+strings.Join(words, " "))
				}
			}
		}
	}

	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n"
}

func wordsOfBlock(path string, block *tfjson.SchemaBlock) []string {
	words := wordsOfAttributes(path, block.Attributes)
	for name, nested := range block.NestedBlocks {
		words = append(words, wordsOfBlock(inside(path+name, nested.NestingMode), nested.Block)...)
	}
	return words
}

func wordsOfAttributes(path string, attributes map[string]*tfjson.SchemaAttribute) (words []string) {
	for name, attribute := range attributes {
		switch nested := attribute.AttributeNestedType; {
		case attribute.WriteOnly:
			// It is never stored.
		case attribute.Sensitive:
			words = append(words, path+name)
		case nested != nil:
			words = append(words, wordsOfAttributes(inside(path+name, nested.NestingMode), nested.Attributes)...)
		case holdsText(attribute.AttributeType) && secrets.IsNamedAsSecret(name):
			words = append(words, "-"+path+name)
		}
	}
	return words
}

// inside returns the start of the paths in a block. A map of blocks has a key of the user's before them.
func inside(path string, nesting tfjson.SchemaNestingMode) string {
	if nesting == tfjson.SchemaNestingModeMap {
		return path + ".*."
	}
	return path + "."
}

func holdsText(t cty.Type) bool {
	return t == cty.String || (t.IsListType() || t.IsSetType()) && t.ElementType() == cty.String
}
