package secrets

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"
)

// This file looks up what providers call sensitive.

// providerTable is written by `make providers`. It has a line for each type that needs one:
//
//	aws_db_instance master_user_secret.kms_key_id password -client_token
//
// Each word is the path of a sensitive attribute, without indexes, or after a - of a plain one that is named like a
// secret. A line that starts with # names a provider and its version.
//
//go:embed providers.txt
var providerTable string

// builtInTable is in the same form, for what no provider's schema says. A remote state has its producer's outputs and
// its backend's credentials with no marks, in every layout that it has had.
const builtInTable = `
data.terraform_remote_state * -id -backend -workspace -environment
data.tfe_outputs values
`

// schema is the part of a type's schema that leads to its sensitive attributes. Nil knows nothing.
type schema struct {
	sensitive, plain bool
	members          map[string]*schema
	// isComplete is set at the top if the table has the type's provider, so that no block need be searched for secrets.
	isComplete bool
}

func (s *schema) isSensitive() bool { return s != nil && s.sensitive }
func (s *schema) isPlain() bool     { return s != nil && s.plain }

func (s *schema) member(name string) *schema {
	if s == nil || s.members == nil {
		return nil
	}
	return cmp.Or(s.members[name], s.members["*"])
}

type schemaKey struct {
	resourceType string
	isData       bool
}

// schemas has those that were asked for. The table is only ever searched, so it costs nothing until then.
var schemas sync.Map

func schemaOf(resourceType string, isData bool) *schema {
	key := schemaKey{resourceType, isData}
	if known, isKnown := schemas.Load(key); isKnown {
		return known.(*schema)
	}

	provider, _, _ := strings.Cut(resourceType, "_")
	found := &schema{isComplete: strings.Contains(providerTable, "# "+provider+" ")}
	if isData {
		resourceType = "data." + resourceType
	}
	for _, table := range []string{builtInTable, providerTable} {
		_, rest, _ := strings.Cut(table, "\n"+resourceType+" ")
		line, _, _ := strings.Cut(rest, "\n")
		for word := range strings.FieldsSeq(line) {
			found.add(word)
		}
	}

	schemas.Store(key, found)
	return found
}

func (s *schema) add(word string) {
	path, isPlain := strings.CutPrefix(word, "-")
	for name := range strings.SplitSeq(path, ".") {
		if s.members == nil {
			s.members = map[string]*schema{}
		}
		if s.members[name] == nil {
			s.members[name] = &schema{}
		}
		s = s.members[name]
	}
	s.sensitive, s.plain = !isPlain, isPlain
}
