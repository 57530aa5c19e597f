package variant

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// This file reads the names that people give to files and folders.

var (
	environmentWords = []string{
		"prod", "production", "prd", "preprod", "nonprod", "staging", "stage", "stg", "stag",
		"dev", "develop", "development", "test", "testing", "tst", "qa", "uat", "sit", "integration", "acceptance",
		"sandbox", "sbx", "demo", "preview", "perf",
	}
	// fillerWords say what kind of file it is, and not which.
	fillerWords = []string{
		"backend", "backends", "tfbackend", "config", "configs", "configuration", "conf", "cfg", "settings", "init",
		"env", "envs", "environment", "environments", "state", "states", "tfstate", "remote", "terraform", "tofu", "tf",
		"vars", "variables", "values", "tfvars", "hcl", "json", "ini", "txt", "properties",
		"s3", "gcs", "azurerm", "consul", "pg", "http", "kubernetes",
	}
	compounds = strings.NewReplacer(
		"non-prod", "nonprod", "non_prod", "nonprod", "pre-prod", "preprod", "pre_prod", "preprod")
	sampleWords = []string{
		"example", "examples", "sample", "samples", "template", "templates", "tpl", "tmpl", "dist", "bak",
	}
)

// Words splits a path or a name at its punctuation, in lower case. A word such as non-prod stays whole, since it is not
// prod.
func Words(text string) []string {
	text = compounds.Replace(strings.ToLower(text))
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsEnvironmentWord is true for a word that people call environments by, with or without a number behind it.
func IsEnvironmentWord(word string) bool {
	return slices.Contains(environmentWords, strings.TrimRight(word, "0123456789"))
}

// tellingWords returns each word of a path that could tell it from another, once.
func tellingWords(path string) (words []string) {
	for _, word := range Words(path) {
		if !slices.Contains(fillerWords, word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func hasAnyWord(text string, words []string) bool {
	return slices.ContainsFunc(Words(text), func(word string) bool { return slices.Contains(words, word) })
}

// label sets each variant's label to the words that the others do not all share.
func label(variants []Variant) {
	count, labelled := map[string]int{}, 0
	for _, variant := range variants {
		if variant.HasFiles() {
			labelled++
		}
		for _, word := range variant.Words {
			count[word]++
		}
	}

	isShared := func(word string) bool { return count[word] == labelled && !IsEnvironmentWord(word) }
	for i, variant := range variants {
		variants[i].Label = strings.Join(slices.DeleteFunc(slices.Clone(variant.Words), isShared), "-")
	}
}

// IsAmongParts is true for a path that leads into a folder of modules, examples or tests' fixtures.
func IsAmongParts(path string) bool {
	return IsAmongSamples(path) || hasFolder(path, "modules", "_modules", "terraform-modules", "tf-modules", "catalog")
}

// IsAmongSamples is true for a path that leads into a folder of examples or tests' fixtures.
func IsAmongSamples(path string) bool {
	return hasFolder(path, "example", "examples", "samples", "templates", "fixtures", "testdata", "tests")
}

func hasFolder(path string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return slices.Contains(names, name)
	})
}
