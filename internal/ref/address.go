package ref

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Address names a resource or one of its instances, and perhaps a path into it. Its keys are in one spelling, with
// their brackets, so that equal ones are equal text.
type Address struct {
	// Module is empty at the root, and otherwise like module.app["eu"].module.db.
	Module     string
	Data       bool
	Type, Name string
	// Key is like [0] or ["eu"], or empty.
	Key  string
	Path jsonvalue.Path
}

// Resource is the address without its key and path.
func (a Address) Resource() string {
	resource := a.Type + "." + a.Name
	if a.Data {
		resource = "data." + resource
	}
	return join(a.Module, resource)
}

// Instance is the address without its path.
func (a Address) Instance() string { return a.Resource() + a.Key }

// NewAddress takes an instance's parts as a state has them. The key is JSON, or nil.
func NewAddress(module string, isData bool, resourceType, name string, key []byte) Address {
	address := Address{Module: module, Data: isData, Type: resourceType, Name: name}
	// Terraform's versions differ in how they escape a module's key.
	if strings.Contains(module, `"`) {
		address.Module = cmp.Or(strings.Join(ModuleSteps(module), "."), module)
	}

	if text, isString := jsonvalue.String(key); isString {
		address.Key = StringKey(text)
	} else if key != nil {
		address.Key = "[" + string(key) + "]"
	}
	return address
}

const addressHint = `write it as Terraform does, as in aws_vpc.main.id or 'module.app["eu"].data.aws_ami.base[0].id'`

// ParseAddress reads [module.NAME[KEY].]...[data.]TYPE.NAME[KEY][.PATH].
func ParseAddress(text string) (Address, error) {
	address, err := parseAddress(strings.TrimSpace(text))
	if err != nil {
		hint := fault.HintOf(err, fault.AsFlag)
		if hint == "" {
			hint = addressHint
		}
		return Address{}, fault.Hint(fault.Usage("%q is not a reference to a resource: %v", fault.Argument(text), err), hint)
	}
	return address, nil
}

func parseAddress(text string) (address Address, err error) {
	steps, text, err := parseModule(text)
	if err != nil {
		return address, err
	}
	address.Module = strings.Join(steps, ".")

	text, address.Data = strings.CutPrefix(text, "data.")
	address.Type, text = cutName(text)
	text, hasDot := strings.CutPrefix(text, ".")
	address.Name, text = cutName(text)
	if address.Type == "" || address.Name == "" || !hasDot {
		return address, errNoTypeAndName
	}

	if !strings.HasPrefix(text, "[*]") && !strings.HasPrefix(text, "[]") {
		address.Key, text, err = cutKey(text)
	}
	if err != nil || text == "" {
		return address, err
	}

	// A path cannot start with [*], so it is read behind a name.
	path, err := jsonvalue.ParsePath("name" + text)
	if err != nil || path[0].Key != "name" {
		return address, fmt.Errorf("what follows %s is not a path", address.Instance())
	}
	address.Path = path[1:]
	return address, nil
}

var errNoTypeAndName = fault.Usage("it needs a type and a name")

// ModuleSteps splits a module's address into parts like module.app["eu"]. It returns nil for one that is malformed.
func ModuleSteps(module string) []string {
	if steps, rest, err := parseModule(module + "."); err == nil && rest == "" {
		return steps
	}
	return nil
}

// parseModule returns the modules that text starts with, and what follows their last dot.
func parseModule(text string) (steps []string, rest string, err error) {
	for strings.HasPrefix(text, "module.") {
		var name, key string
		name, text = cutName(strings.TrimPrefix(text, "module."))
		key, text, err = cutKey(text)
		if err != nil {
			return nil, "", err
		}
		if name == "" || !strings.HasPrefix(text, ".") {
			return nil, "", errNoTypeAndName
		}
		steps, text = append(steps, "module."+name+key), text[1:]
	}
	return steps, text, nil
}

func cutName(text string) (name, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r == '-' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	return text[:len(text)-len(rest)], rest
}

// cutKey returns the [0] or ["eu"] that text starts with, if any.
func cutKey(text string) (key, rest string, err error) {
	inside, isKeyed := strings.CutPrefix(text, "[")
	if !isKeyed {
		return "", text, nil
	}

	if quoted, err := strconv.QuotedPrefix(inside); err == nil && inside[0] == '"' {
		rest, isClosed := strings.CutPrefix(inside[len(quoted):], "]")
		if unquoted, _ := strconv.Unquote(quoted); isClosed {
			return StringKey(unescapeTemplates.Replace(unquoted)), rest, nil
		}
	}

	digits, rest, isClosed := strings.Cut(inside, "]")
	if index, err := strconv.ParseUint(digits, 10, 32); err == nil && isClosed {
		return fmt.Sprintf("[%d]", index), rest, nil
	}
	return "", "", fault.Hint(fault.Usage("a key is a number, or text in double quotes"),
		`a shell takes those quotes away unless the whole address is in single ones, as in 'aws_subnet.zone["a"].id'`)
}

var (
	escapeTemplates   = strings.NewReplacer("${", "$${", "%{", "%%{")
	unescapeTemplates = strings.NewReplacer("$${", "${", "%%{", "%{")
)

// StringKey quotes a for_each key as HCL does.
func StringKey(text string) string {
	var key strings.Builder
	for _, r := range escapeTemplates.Replace(text) {
		switch at := strings.IndexRune("\n\r\t\"\\", r); {
		case at >= 0:
			key.WriteString(`\` + `nrt"\`[at:at+1])
		case unicode.IsPrint(r):
			key.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&key, `\u%04x`, r)
		default:
			fmt.Fprintf(&key, `\U%08x`, r)
		}
	}
	return `["` + key.String() + `"]`
}

// CheckAddress fails for text that is no address, with or without a state's name in front.
func CheckAddress(text string) error {
	_, err := ParseAddress(text)
	_, afterName, _ := strings.Cut(text, ".")
	if _, errAfterName := ParseAddress(afterName); errAfterName == nil {
		return nil
	}
	return err
}

// LooksLikeAddress is true for what was probably meant as an address, with or without a state's name in front.
// Resource types have their provider's name and an underscore in front.
func LooksLikeAddress(text string) bool {
	_, afterName, _ := strings.Cut(text, ".")
	return slices.ContainsFunc([]string{text, afterName}, func(text string) bool {
		address, err := ParseAddress(text)
		return err == nil && (address.Module != "" || address.Data || strings.Contains(address.Type, "_"))
	})
}
