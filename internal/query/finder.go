package query

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// Finder picks values out of one state's resources as they stream past. It keeps only those values, and the
// addresses that a miss needs for its hint.
type Finder struct {
	byText     map[string]*search
	byResource map[string]*sought
	// namesakes has, for each type and name that is sought, the live resources that have them in whichever module.
	namesakes map[typeAndName][]string
	// waiting counts the resources that no instance has been found of. Until there is none every resource is needed,
	// since the hint for a miss is chosen among them all.
	waiting int
	// passed has the address of every resource.
	passed []string
}

type typeAndName struct{ resourceType, name string }

// sought is a resource that addresses lead into.
type sought struct {
	// byKey has the searches that mean the instance with that key, and forEvery those that mean them all.
	byKey    map[string][]*search
	forEvery []*search

	// keys has that of each live instance.
	keys         []string
	hasKey       map[string]bool
	hasDuplicate bool
	// attributes names all those of the first match, for the hint after a typo.
	attributes []string
	// keepers has one for the first step of each path.
	keepers map[jsonvalue.Step]*secrets.Keeper
}

// search is one address, and what has been found for it.
type search struct {
	ref.Address
	*sought

	matches []match
}

// match is an instance that an address means, and the path to follow in it.
type match struct {
	*keptInstance

	key  json.RawMessage
	path jsonvalue.Path
}

// keptInstance is shared by the addresses that lead into the same attribute, so that it is judged once.
type keptInstance struct {
	estate.Instance

	judged *estate.Fields
}

func (k *keptInstance) fields(judge *secrets.Judge) estate.Fields {
	if k.judged == nil {
		k.judged = new(judge.Instance(k.Instance))
	}
	return *k.judged
}

// NewFinder passes over text that is no address, which Find reports.
func NewFinder(texts []string) *Finder {
	f := &Finder{byText: map[string]*search{}, byResource: map[string]*sought{}, namesakes: map[typeAndName][]string{}}
	for _, text := range texts {
		address, err := ref.ParseAddress(text)
		if err != nil || f.byText[text] != nil {
			continue
		}

		resource := f.byResource[address.Resource()]
		if resource == nil {
			resource = &sought{
				byKey: map[string][]*search{}, hasKey: map[string]bool{}, keepers: map[jsonvalue.Step]*secrets.Keeper{},
			}
			f.byResource[address.Resource()] = resource
			f.namesakes[typeAndName{address.Type, address.Name}] = nil
			f.waiting++
		}
		f.byText[text] = &search{Address: address, sought: resource}
		resource.add(f.byText[text])
	}
	return f
}

func (r *sought) add(wanted *search) {
	var keys []string
	switch {
	case wanted.Key != "":
		keys = []string{wanted.Key}
	case len(wanted.Path) == 0 || wanted.Path[0].Each:
		r.forEvery = append(r.forEvery, wanted)
	default:
		// An expression may write a key after a dot, as in aws_subnet.zone.public or aws_instance.web.0.
		step := wanted.Path[0].Key
		keys = []string{"", ref.StringKey(step), "[" + step + "]"}
	}

	for _, key := range keys {
		r.byKey[key] = append(r.byKey[key], wanted)
	}
}

// Want says whether a resource's instances should be passed to Visit.
func (f *Finder) Want(resourceType, name string) bool {
	_, isSought := f.namesakes[typeAndName{resourceType, name}]
	return isSought
}

// Visit keeps what the addresses name in one instance.
func (f *Finder) Visit(resource outputs.Resource) error {
	if resource.Deposed {
		return nil
	}

	address := ref.NewAddress(resource.Module, resource.Data, resource.Type, resource.Name, resource.Key)
	found := f.byResource[address.Resource()]
	if found == nil || len(found.keys) == 0 {
		name := typeAndName{resource.Type, resource.Name}
		f.namesakes[name] = append(f.namesakes[name], address.Resource())
	}
	if found == nil {
		return nil
	}

	if len(found.keys) == 0 {
		f.waiting--
	}
	found.visit(resource, address.Key)
	return nil
}

func (r *sought) visit(resource outputs.Resource, key string) {
	r.hasDuplicate = r.hasDuplicate || r.hasKey[key]
	r.keys, r.hasKey[key] = append(r.keys, key), true

	byFirstStep := map[jsonvalue.Step]*keptInstance{}
	for _, wanted := range slices.Concat(r.forEvery, r.byKey[key]) {
		if r.attributes == nil {
			r.attributes = jsonvalue.Names(resource.Attributes)
		}

		path := wanted.pathInto(key)
		first := jsonvalue.Step{Each: true}
		if len(path) > 0 && !path[0].Each {
			first = path[0]
		}
		if byFirstStep[first] == nil {
			byFirstStep[first] = &keptInstance{Instance: r.keeperFor(first, resource).Keep(resource)}
		}
		wanted.matches = append(wanted.matches, match{byFirstStep[first], resource.Key, path})
	}
}

// keeperFor keeps the attribute that a step names, or all for one that takes each.
func (r *sought) keeperFor(first jsonvalue.Step, resource outputs.Resource) *secrets.Keeper {
	if r.keepers[first] == nil {
		var wanted map[string]bool
		if !first.Each {
			wanted = map[string]bool{first.Key: true}
		}
		r.keepers[first] = secrets.NewKeeper(resource.Type, resource.Data, wanted)
	}
	return r.keepers[first]
}

// Passed notes a resource's end, and is true once no address needs a later one.
func (f *Finder) Passed(resource string) bool {
	// Doubling leaves a fifth of the garbage that append's own steps do.
	if len(f.passed) == cap(f.passed) {
		f.passed = slices.Grow(f.passed, len(f.passed))
	}
	f.passed = append(f.passed, resource)
	return f.waiting == 0
}

// takesEvery is true for an address that gives a value for each instance, and not one instance's.
func (s *search) takesEvery() bool {
	isSplat := len(s.Path) > 0 && s.Path[0].Each
	isParent := len(s.Path) == 0 && !slices.Equal(s.keys, []string{""})
	return s.Key == "" && (isSplat || isParent)
}

// pathInto returns the path to follow inside an instance that the address means.
func (s *search) pathInto(key string) jsonvalue.Path {
	if s.Key != "" || len(s.Path) == 0 || key == "" && !s.Path[0].Each {
		return s.Path
	}
	// The first step chose the instance.
	return s.Path[1:]
}

// Find returns the value at an address that NewFinder was given, and its marks. A miss is ErrNoOutput.
func (f *Finder) Find(text string, judge *secrets.Judge) (found json.RawMessage, marks *estate.Marks, err error) {
	wanted := f.byText[text]
	switch {
	case wanted == nil:
		_, err := ref.ParseAddress(text)
		return nil, nil, err
	case len(wanted.keys) == 0:
		return nil, nil, f.missingResource(wanted)
	case len(wanted.matches) == 0:
		return nil, nil, wanted.missingInstance()
	case wanted.hasDuplicate:
		return nil, nil, fmt.Errorf("damaged state: an instance of %s appears twice", wanted.Resource())
	}

	values := make([]json.RawMessage, len(wanted.matches))
	for i, instance := range wanted.matches {
		attributes := instance.fields(judge)
		values[i], err = wanted.valueIn(instance, attributes)
		if err != nil {
			return nil, nil, err
		}

		// Marks that are inside one instance's value would not have the shape of them all.
		if inside := secrets.Part(attributes, instance.path); inside != nil && marks == nil {
			marks = &estate.Marks{Why: inside.Reason()}
		}
	}

	if !wanted.takesEvery() {
		return values[len(values)-1], marks, nil
	}
	found, err = wanted.collect(values)
	return found, marks, err
}

// valueIn follows the path into one instance's attributes. An empty one gives them all.
func (s *search) valueIn(instance match, attributes estate.Fields) (json.RawMessage, error) {
	whole, path := attributes.Whole().Object(), instance.path
	value, err := path.Get(whole, 0)
	if err != nil {
		err = fmt.Errorf("%s: %w", instance.Address, err)
		if _, hasAttribute := whole[path[0].Key]; !hasAttribute && !path[0].Each {
			return nil, fault.Hint(fault.New(outputs.ErrNoOutput, "%s", err.Error()), fault.Suggest(path[0].Key, s.attributes))
		}
		return nil, missingPart(err, secrets.Part(attributes, path[:1]))
	}

	encoded := jsonvalue.Encode(value)
	if jsonvalue.Depth(encoded) > fileio.MaxNesting {
		return nil, fmt.Errorf("%s is nested too deeply: the limit is %d levels", instance.Address, fileio.MaxNesting)
	}
	return encoded, nil
}

// collect gives a list under count and a map under for_each. A splat always gives a list.
func (s *search) collect(values []json.RawMessage) (json.RawMessage, error) {
	byText, byIndex := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for i, instance := range s.matches {
		if text, isString := jsonvalue.String(instance.key); isString {
			byText[text] = values[i]
		} else {
			byIndex[string(instance.key)] = values[i]
		}
	}

	var list []json.RawMessage
	switch {
	case len(byText) > 0 && len(byIndex) > 0, byIndex[""] != nil && len(byIndex) > 1:
		return nil, fault.Hint(fmt.Errorf("%s has keys of different kinds, as after an unfinished change", s.Resource()),
			"name one instance; "+s.describeKeys())
	case byIndex[""] != nil:
		list = append(list, byIndex[""])
	case len(byText) > 0 && len(s.Path) == 0:
		return jsonvalue.Object(byText), nil
	case len(byText) > 0:
		for _, key := range slices.Sorted(maps.Keys(byText)) {
			list = append(list, byText[key])
		}
	default:
		for i := range len(byIndex) {
			list = append(list, byIndex[strconv.Itoa(i)])
		}
	}

	if gap := slices.IndexFunc(list, func(value json.RawMessage) bool { return value == nil }); gap >= 0 {
		return nil, fault.Hint(
			fmt.Errorf("%s has no instance [%d], so a list would put the later ones in the wrong place", s.Resource(), gap),
			"name one instance; "+s.describeKeys())
	}
	return jsonvalue.List(list), nil
}

func (s *search) describeKeys() string {
	if slices.Equal(s.keys, []string{""}) {
		return "it has neither count nor for_each, so it takes no key"
	}

	keyed := slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool { return key == "" })
	if len(keyed) < len(s.keys) {
		return "one instance has no key, and the others have " + fault.List(keyed)
	}
	return "the keys are " + fault.List(keyed)
}

func (s *search) missingInstance() error {
	if s.Key == "" {
		return fault.Hint(fault.New(outputs.ErrNoOutput, "%s has count or for_each, so it needs a key", s.Resource()),
			s.describeKeys()+", and [*] takes them all")
	}
	return fault.Hint(fault.New(outputs.ErrNoOutput, "no instance %s", s.Instance()), s.describeKeys())
}

var errNoResource = fault.New(outputs.ErrNoOutput, "no such resource")

func (f *Finder) missingResource(wanted *search) error {
	resource := wanted.Resource()
	if slices.Contains(f.passed, resource) {
		return fault.Hint(fault.New(outputs.ErrNoOutput, "%s has no live instance", resource),
			"its count is 0, its for_each is empty, or only a deposed object is left")
	}

	return fault.WithAdvice(fault.New(errNoResource, "no resource %s", resource), func(fault.Speller) string {
		ofType := slices.DeleteFunc(slices.Clone(f.passed), func(other string) bool {
			return !strings.Contains("."+other, "."+wanted.Type+".")
		})

		namesakes := f.namesakes[typeAndName{wanted.Type, wanted.Name}]
		switch nearest := fault.Nearest(resource, f.passed); {
		case len(namesakes) > 0:
			return "that type and name are at " + fault.List(slices.Compact(slices.Clone(namesakes)))
		case nearest != "":
			return "did you mean " + nearest + "?"
		case len(ofType) > 0:
			return "those of that type are " + fault.List(ofType)
		}
		return "`tfout list --resources` shows what there is"
	})
}
