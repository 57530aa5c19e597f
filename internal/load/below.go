package load

import (
	"cmp"
	"context"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

var errOffline = fault.Usage("it needs a request, and this listing is offline")

// expandBelow is expand, but also takes a bucket, a prefix or a folder of states for all that is below it.
func (l Loader) expandBelow(ctx context.Context, spec Spec, purpose Purpose) ([]Spec, error) {
	if !isURL(spec.Source) {
		dir := fileio.Resolve(spec.Dir, spec.Source)
		if spec.Source != "" && fileio.IsDir(dir) {
			spec.Source, spec.Dir = "**", dir
		}
		return l.expand(ctx, spec)
	}

	written, writtenErr := l.find(ctx, spec)
	below := spec
	address, query, _ := strings.Cut(spec.Source, "?")
	below.Source = strings.TrimSuffix(strings.TrimSuffix(address, "/")+"/**?"+query, "?")
	whole, belowErr := l.find(ctx, below)

	isPattern := writtenErr == nil && l.canList(written) && strings.Contains(written.location, "*")
	switch {
	case !isPattern && (belowErr != nil || !l.canList(whole)):
		return []Spec{spec}, writtenErr
	case purpose == SurveyOffline && (isPattern || writtenErr != nil):
		return nil, fault.Usage("listing %s: %w", cmp.Or(written.location, whole.location), errOffline)
	case isPattern:
		return l.expand(ctx, spec)
	case writtenErr == nil && (purpose == SurveyOffline || spec.Workspace.Asked != "" || l.exists(ctx, written)):
		return []Spec{spec}, nil
	}
	return l.expand(ctx, below)
}
