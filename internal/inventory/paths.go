package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file says what a path of group_by or `where` means on a host.

// commonValues evaluates a path that starts with a field which every provider has, such as tags or zone. It returns
// secrets too, and then their marks.
func commonValues(h *host, path jsonvalue.Path, use pathUse, lookups pathLookups) ([]any, *estate.Marks) {
	fieldsOf := func(raw json.RawMessage) estate.Fields {
		value, _ := jsonvalue.Decode(raw)
		return estate.NewFields(map[string]any{path[0].Key: value}, nil)
	}

	var public []any
	variable := commonVariables[path[0].Key]
	if raw := h.vars[variable]; raw != nil {
		fields := fieldsOf(raw)
		lookups.note(use, []jsonvalue.Path{path}, searchedInObject(fields))
		public = fields.Find(path)
	}

	if secret := h.secrets[variable]; secret.marks != nil {
		if whole := fieldsOf(secret.value).Find(path); len(whole) > 0 && !reflect.DeepEqual(whole, public) {
			lookups.noteFound(use, path)
			return whole, cmp.Or(secret.marks.At(path[1:]), secret.marks)
		}
	}
	return public, nil
}

// hasOtherTags is true for the path tags on a machine that has a list of them beside its map of labels, as Google's do.
func (h *host) hasOtherTags(path jsonvalue.Path) bool {
	hasTagMap := bytes.HasPrefix(h.vars[commonVariables[hostrule.Tags]], []byte("{"))
	return path[0].Key == hostrule.Tags && h.hasTagList && hasTagMap
}

// enclosingModules returns each module that a resource is in, with and without its key: module.app["eu"].module.db
// gives app, app["eu"] and app["eu"].module.db.
func enclosingModules(module string) (names []any) {
	inside := ""
	for _, step := range ref.ModuleSteps(module) {
		name, _, isKeyed := strings.Cut(step, "[")
		if isKeyed {
			names = append(names, strings.TrimPrefix(inside+name, "module."))
		}
		names, inside = append(names, strings.TrimPrefix(inside+step, "module.")), inside+step+"."
	}
	return names
}

// ownPath drops the `attributes.` that reaches an attribute whose name is also a common one.
func ownPath(path jsonvalue.Path) jsonvalue.Path {
	if len(path) > 1 && path[0].Key == "attributes" && !path[1].Each {
		return path[1:]
	}
	return path
}
