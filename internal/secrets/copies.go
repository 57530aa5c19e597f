package secrets

import (
	"encoding/json"
	"iter"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coregx/ahocorasick"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file finds a secret's text inside other text.

// shortestOriginal is the length from which a match is no coincidence. Withholding an ordinary value is a fault too.
const shortestOriginal = 8

// Texts returns the strings of a secret value that are secret themselves, and not just beside one: a password, and not
// the `env = "production"` in the same object.
func Texts(value *estate.Value) []string {
	if !value.IsSecret() {
		return nil
	}

	decoded, _ := jsonvalue.Decode(value.JSON)
	return appendMarkedTexts(nil, decoded, value.Marks, value.OwnRef().Name)
}

func appendMarkedTexts(texts []string, value any, marks *estate.Marks, name string) []string {
	if _, isText := value.(string); marks.IsWhole() {
		return appendNamedTexts(texts, value, isText || IsNamedAsSecret(name))
	}

	for key, member := range members(value) {
		if below := marks.Member(key); below != nil {
			texts = appendMarkedTexts(texts, member, below, key)
		}
	}
	return texts
}

// appendNamedTexts adds the strings that are under a key which is named as a secret.
func appendNamedTexts(texts []string, value any, isNamed bool) []string {
	switch value := value.(type) {
	case string:
		if isNamed {
			texts = append(texts, value)
		}
	case []any:
		for _, element := range value {
			texts = appendNamedTexts(texts, element, isNamed)
		}
	case map[string]any:
		// In passwords = {alice = ...} the name is for every member, unless a member has such a name of its own.
		isNamed = isNamed && !slices.ContainsFunc(slices.Collect(maps.Keys(value)), IsNamedAsSecret)
		for key, member := range members(value) {
			texts = appendNamedTexts(texts, member, isNamed || IsNamedAsSecret(key))
		}
	}
	return texts
}

// members yields those of a map in order, or a list's elements by their index.
func members(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		object, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !yield(key, object[key]) {
				return
			}
		}

		list, _ := value.([]any)
		for i, element := range list {
			if !yield(strconv.Itoa(i), element) {
				return
			}
		}
	}
}

// originals is a set of secret texts. A search takes one pass over the text, however many there are. Nil has none.
type originals struct {
	byText map[string][]original
	// lengths has, for each text's last few bytes, how long the texts that end so are. The automaton knows only those
	// tails, since it would take a kilobyte for each byte of a private key. Texts are told apart by their ends less often
	// than by their starts, which are the same in every key and URL.
	lengths map[string][]int
	tails   *ahocorasick.Automaton
}

// original is a secret that has some text. Identity is its state's.
type original struct{ name, identity string }

func originalsOfOutputs(sensitive []*estate.Value) *originals {
	var found *originals
	for _, value := range sensitive {
		marked := *value
		marked.Marks = estate.Whole(estate.MarkedByTerraform)
		for _, text := range Texts(&marked) {
			found = found.with(text, original{describe(value), value.From.Identity})
		}
	}
	return found.compiled()
}

// with adds a text, if it is long enough, in each form that a copy may have.
func (o *originals) with(text string, source original) *originals {
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) < shortestOriginal {
		return o
	}
	if o == nil {
		o = &originals{byText: map[string][]original{}, lengths: map[string][]int{}}
	}

	for _, form := range encodedForms(text) {
		form := string(fold(nil, form))
		known := o.byText[form]
		// A second is needed only for the outputs of the first one's state.
		if len(known) == 0 || len(known) == 1 && known[0].identity != source.identity {
			o.byText[form] = append(known, source)
		}

		tail := form[max(len(form)-shortestOriginal, 0):]
		if !slices.Contains(o.lengths[tail], len(form)) {
			o.lengths[tail] = append(o.lengths[tail], len(form))
		}
	}
	return o
}

// encodedForms returns the text as it is, as jsonencode and other writers put it in JSON, and as urlencode does.
func encodedForms(text string) []string {
	asTerraform, _ := json.Marshal(text)
	asOthers := jsonvalue.Quote(text)
	return slices.Compact([]string{
		text, string(asOthers[1 : len(asOthers)-1]), string(asTerraform[1 : len(asTerraform)-1]), url.QueryEscape(text),
	})
}

// fold drops what copies change: white space, as cloud-init indents a key, and case, as in Azure's IDs.
func fold(folded []byte, text string) []byte {
	for i := range len(text) {
		switch b := text[i]; {
		case b == ' ', b == '\t', b == '\r', b == '\n':
		case 'A' <= b && b <= 'Z':
			folded = append(folded, b-'A'+'a')
		default:
			folded = append(folded, b)
		}
	}
	return folded
}

func (o *originals) compiled() *originals {
	if o == nil {
		return nil
	}

	var err error
	o.tails, err = ahocorasick.NewBuilder().AddStrings(slices.Collect(maps.Keys(o.lengths))).Build()
	if err != nil {
		// It refuses only an empty list or text.
		panic(err)
	}
	return o
}

// find names a secret that the text holds, or returns "". Those of the state apart, if that is set, do not count.
func (o *originals) find(text string, apart *estate.State) string {
	if o == nil || len(text) < shortestOriginal {
		return ""
	}

	folded := fold(make([]byte, 0, len(text)), text)
	for _, match := range o.tails.FindAllOverlapping(folded) {
		for _, length := range o.lengths[string(folded[match.Start:match.End])] {
			start := match.End - length
			if start < 0 {
				continue
			}

			for _, source := range o.byText[string(folded[start:match.End])] {
				if (apart == nil || apart.Identity != source.identity) && !isPartOfAddress(text, folded[start:match.End]) {
					return source.name
				}
			}
		}
	}
	return ""
}

// isPartOfAddress is true if a secret is an IP address that the text has only inside others: 10.0.0.1 in 10.0.0.12.
func isPartOfAddress(text string, secret []byte) bool {
	if address, err := netip.ParseAddr(string(secret)); err != nil || !address.Is4() {
		return false
	}

	numbers := strings.FieldsFunc(text, func(r rune) bool { return r != '.' && !unicode.IsDigit(r) })
	return !slices.ContainsFunc(numbers, func(number string) bool { return strings.Trim(number, ".") == string(secret) })
}
