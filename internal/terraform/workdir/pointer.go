package workdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// pointer is what `terraform init` records: the backend block, merged with its -backend-config.
type pointer struct {
	Type   string         `json:"type"`
	Config map[string]any `json:"config"`
	// Hash covers the block alone.
	Hash json.Number `json:"hash"`

	path string
}

// readPointer returns nil for a directory that has none, or whose backend was migrated away.
func readPointer(path string) (*pointer, error) {
	data, err := fileio.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	if err != nil {
		return nil, err
	}
	var file struct {
		Backend    json.RawMessage `json:"backend"`
		StateStore map[string]any  `json:"state_store"`
	}

	if json.Unmarshal(data, &file) != nil {
		return nil, fault.Hint(fmt.Errorf("%s is damaged", path), "run `terraform init -reconfigure`")
	}
	if file.StateStore != nil {
		return &pointer{Type: "state_store", path: path}, nil
	}

	if file.Backend == nil {
		return nil, nil
	}
	found, err := parsePointer(path, file.Backend)
	if err != nil || found.Type == "" {
		return nil, err
	}
	return found, nil
}

func parsePointer(path string, backend []byte) (*pointer, error) {
	decoder := json.NewDecoder(bytes.NewReader(backend))
	decoder.UseNumber()
	found := &pointer{path: path}
	if decoder.Decode(found) != nil {
		return nil, fault.Hint(errors.New("init's record of the backend is damaged"), "run `terraform init -reconfigure`")
	}
	return found, nil
}

func (p *pointer) stale(format string, args ...any) error {
	return fault.HintWith(
		fmt.Errorf("%s, init's record of the backend, is out of date: %s", p.path, fmt.Sprintf(format, args...)),
		"run `terraform init` there, or say which is right with %s or the state's URL",
		fault.BackendSetting("KEY", "VALUE"))
}
