package outputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const (
	// alwaysChecked is how much is parsed even once the outputs are in hand, so that a small state is checked whole.
	alwaysChecked = 512 << 10
	newestVersion = 4
)

// errEnough unwinds the parser at the early stop.
var errEnough = errors.New("the outputs are in hand")

// Read reads a raw state (versions 1 to 4), `terraform show -json` or `terraform output -json`, told apart by
// content, in UTF-8 or UTF-16, gzipped or not. It stops once it has a raw state's header and outputs and has
// checked the first 512 KiB, so r may be left partly read. An error from r is returned as it is.
func Read(r io.Reader, options Options) (*State, error) {
	in, err := newScanner(r)
	if err != nil {
		return nil, err
	}

	if options.Verify {
		in.checkedUpTo = math.MaxInt64
	}

	doc := document{in: in, options: options, members: map[string][]byte{}}
	err = in.object(doc.readMember)
	if err == nil {
		err = in.end()
	}

	if err != nil && !errors.Is(err, errEnough) {
		return nil, in.explain(err)
	}
	state, err := doc.state()
	if err != nil {
		return nil, err
	}
	return state, nil
}

// document gathers the top-level members, whose shapes tell the formats apart.
type document struct {
	in      *scanner
	options Options
	// members holds each value, or nil for a list, which is streamed and not kept.
	members map[string][]byte
	kept    int64
	// rootOutputs is set by the root entry of "modules", which states before version 4 have.
	rootOutputs  []byte
	hasResources bool
	maybeSOPS    bool
	// hasEnoughResources is set once Options.Passed has said so.
	hasEnoughResources bool
	// heldAttributes is reused for those of each resource's instances.
	heldAttributes []byte
	shown          shown
}

func (d *document) readMember(name string) error {
	if _, seen := d.members[name]; seen {
		return fmt.Errorf("%q appears twice at the top level", name)
	}
	// Each name costs memory too, whatever its value.
	const overhead = 64
	d.kept += int64(len(name)) + overhead
	if d.kept > fileio.MaxOutputs.Bytes {
		return fileio.MaxOutputs.Exceeded()
	}

	d.members[name] = nil
	var err error
	switch isList := d.in.peek() == '['; {
	case isList && name == "resources":
		err = d.in.list(d.readResourceV4)
	case isList && name == "modules":
		err = d.in.list(d.readModuleV3)
	case name == "values" && d.in.peek() == '{' && d.isShown():
		err = d.readShownValues()
	case isList:
		err = d.skip()
	default:
		err = d.keep(name)
	}

	if err != nil {
		return err
	}
	return d.stopIfDone()
}

func (d *document) keep(name string) error {
	size := fileio.MaxOutputs
	if isWholeDocument(name) {
		size = fileio.MaxBuffered
	}

	value, err := d.in.value(size)
	if err != nil {
		return err
	}

	if !isWholeDocument(name) {
		d.kept += int64(len(value))
		if d.kept > size.Bytes {
			return size.Exceeded()
		}
	}

	d.members[name] = bytes.Clone(value)
	d.noteSOPS(value)
	if name == "version" && isNumber(value) {
		return checkVersion(value)
	}
	return nil
}

// isWholeDocument is true for the members that hold every resource of an encrypted state, `show -json` or a plan.
func isWholeDocument(name string) bool {
	switch name {
	case "encrypted_data", "values", "planned_values", "prior_state", "configuration":
		return true
	}
	return false
}

// noteSOPS turns the early stop off: SOPS may encrypt values alone, and only names itself at the end of the file.
func (d *document) noteSOPS(value []byte) {
	d.maybeSOPS = d.maybeSOPS || bytes.Contains(value, []byte(`"ENC[AES256_GCM,`))
}

func (d *document) stopIfDone() error {
	needsResources := d.options.Visit != nil && !d.hasEnoughResources
	needsEnd := d.options.Verify || d.options.ToEnd || d.maybeSOPS
	if d.in.offset() < alwaysChecked || needsEnd || needsResources {
		return nil
	}
	hasHeader := isNumber(d.members["version"]) && d.members["serial"] != nil && d.members["lineage"] != nil
	if hasHeader && (d.members["outputs"] != nil || d.rootOutputs != nil) {
		return errEnough
	}
	return nil
}

// skip passes over one value of any size in constant memory.
func (d *document) skip() error { return d.in.skip(d.stopIfDone) }

// readAttributes leaves checking them to a visitor that offers to.
func (d *document) readAttributes() (value []byte, isUnchecked bool, err error) {
	if !d.options.VisitChecks {
		value, err = d.in.value(fileio.MaxOutputs)
		return value, false, err
	}

	value, isChecked, err := d.in.uncheckedValue(fileio.MaxOutputs)
	return value, !isChecked, err
}

func (d *document) state() (*State, error) {
	if allAreOutputs(d.members) {
		found, err := parseOutputs(entriesOf(d.members), parseOutputV4)
		return &State{Outputs: found, OutputsOnly: true}, err
	}

	if err := refuseLookalike(d.members); err != nil {
		return nil, err
	}
	switch {
	case d.members["encryption_version"] != nil:
		return d.decrypt()
	case d.members["format_version"] != nil:
		return d.showJSON()
	case isNumber(d.members["version"]):
		return d.rawState()
	}
	return nil, fault.Hint(fault.New(ErrNotState, `not a Terraform state: this JSON has no "version" number`),
		acceptedInput)
}

func (d *document) rawState() (*State, error) {
	state := &State{HasResources: d.hasResources}
	if err := d.header("serial", &state.Serial); err != nil {
		return nil, err
	}

	if err := d.header("lineage", &state.Lineage); err != nil {
		return nil, err
	}
	raw, parse := d.members["outputs"], parseOutputV4
	if isNewest := string(d.members["version"]) == "4"; isNewest && d.rootOutputs != nil || !isNewest && raw != nil {
		return nil, errors.New("damaged state: the place of its outputs does not fit its version")
	}

	switch string(d.members["version"]) {
	case "1":
		raw, parse = d.rootOutputs, parseOutputV1
	case "2", "3":
		raw, parse = d.rootOutputs, parseOutputV3
	default:
		if _, present := d.members["outputs"]; present && raw == nil {
			return nil, errOutputsShape
		}
	}

	entries, err := splitOutputs(raw)
	if err != nil {
		return nil, err
	}

	if len(entries) == 0 && !d.hasResources {
		if d.members["state_store"] != nil {
			return nil, fault.Hint(errors.New("this points to a state_store, which only its provider plugin can read"), pullHint)
		}
		if backend := d.members["backend"]; isObject(backend) {
			return nil, &PointerError{Backend: backend}
		}
	}
	state.Outputs, err = parseOutputs(entries, parse)
	return state, err
}

func (d *document) header(name string, into any) error {
	if raw := d.members[name]; raw != nil && json.Unmarshal(raw, into) != nil {
		return fmt.Errorf("damaged state: %q has the wrong type", name)
	}
	return nil
}

func (d *document) decrypt() (*State, error) {
	if d.options.Decrypt == nil {
		return nil, errors.New("the state is encrypted by OpenTofu")
	}
	envelope := map[string]json.RawMessage{}
	for _, name := range []string{"meta", "encrypted_data", "encryption_version"} {
		if value := d.members[name]; value != nil {
			envelope[name] = value
		}
	}

	plain, err := d.options.Decrypt(jsonvalue.Object(envelope))
	if err != nil {
		return nil, err
	}

	inner := d.options
	inner.Decrypt = nil
	state, err := Read(bytes.NewReader(plain), inner)
	if err != nil {
		return nil, err
	}

	var serial uint64
	var lineage string
	if err := errors.Join(d.header("serial", &serial), d.header("lineage", &lineage)); err != nil {
		return nil, err
	}

	if state.Serial == nil || *state.Serial != serial || state.Lineage != lineage {
		return nil, errors.New("damaged state: the serial or lineage outside the encryption differs from the one inside")
	}
	return state, nil
}

func checkVersion(raw []byte) error {
	version, err := strconv.Atoi(string(raw))
	switch {
	case err != nil || version < 1:
		return fault.New(ErrNotState, `not a Terraform state: "version" is not a state format version`)
	case version > newestVersion:
		return fault.Hint(fmt.Errorf("state version %d is newer than this tfout reads (1 to %d)", version, newestVersion),
			"upgrade tfout, or use `terraform output -json | tfout vars -`")
	}
	return nil
}

func isNumber(raw []byte) bool {
	return len(raw) > 0 && (raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9')
}
func isObject(raw []byte) bool { return len(raw) > 0 && raw[0] == '{' }
