package outputs

import "github.com/tfout/tfout/internal/ref"

// Selection chooses among outputs. Each pattern is a name or a glob, and matches an output's Name, its FullName
// or its Namespace. The zero value takes all that are not sensitive.
type Selection struct {
	// Only keeps just what it matches. An output's exact name also releases it if it is sensitive.
	Only []string
	// Exclude wins over Only.
	Exclude []string
	// Sensitive releases every sensitive output.
	Sensitive bool
}

// Apply returns the chosen outputs, with those that stay secret set apart. It fails with ErrNoOutput when a
// pattern in Only, or an exact name in Exclude, matches nothing.
func (s Selection) Apply(all []Output) (selected, withheld []Output, err error) {
	refs := make([]ref.Ref, len(all))
	for i, output := range all {
		refs[i] = ref.Ref{State: output.Namespace, Name: output.Name}
	}
	fits, err := ref.Choose(refs, s.Only, s.Exclude)
	if err != nil {
		return nil, nil, err
	}

	selected = make([]Output, 0, len(all))
	for i, output := range all {
		switch {
		case fits[i] == ref.NoFit:
		case output.Sensitive && !s.Sensitive && fits[i] < ref.ByBareName:
			withheld = append(withheld, output)
		default:
			selected = append(selected, output)
		}
	}
	return selected, withheld, nil
}
