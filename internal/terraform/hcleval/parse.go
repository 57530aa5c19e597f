package hcleval

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/tfout/tfout/internal/fileio"
)

// excerpt is a part of a file that can be parsed alone.
type excerpt struct {
	source []byte
	line   int
}

// ParseFile reads and parses a file.
func ParseFile(path string) (hcl.Body, error) {
	source, err := fileio.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(source, path)
}

// Parse reads HCL in its native or its JSON syntax.
func Parse(source []byte, name string) (hcl.Body, error) {
	return excerpt{source, 1}.parse(name)
}

func isJSON(source []byte, name string) bool {
	return bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) || strings.HasSuffix(name, ".json")
}

func (e excerpt) parse(name string) (hcl.Body, error) {
	checkDepth, parse := checkNativeDepth, hclsyntax.ParseConfig
	if isJSON(e.source, name) {
		checkDepth, parse = checkJSONDepth, hcljson.ParseWithStartPos
	}

	if err := checkDepth(e.source); err != nil {
		return nil, fmt.Errorf("%s is %w", name, err)
	}
	if int64(len(e.source)) > fileio.MaxParsedHCL.Bytes {
		return nil, fmt.Errorf("%s: %w", name, fileio.MaxParsedHCL.Exceeded())
	}

	parsed, diagnostics := parse(e.source, name, hcl.Pos{Line: e.line, Column: 1})
	if diagnostics.HasErrors() {
		return nil, Error(diagnostics)
	}
	return parsed.Body, nil
}

func checkNativeDepth(source []byte) error {
	if _, err := outline(source); errors.Is(err, errTooDeep) {
		return err
	}
	return nil
}

// checkJSONDepth leaves syntax errors to the parser.
func checkJSONDepth(source []byte) error {
	decoder := newLenientDecoder(source)
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			// The parser reads on past an error, so what follows is held to the rules of the native syntax.
			return checkNativeDepth(source[decoder.InputOffset():])
		case decoder.StackDepth() > maxDepth:
			return errTooDeep
		case token.Kind() == '"':
			if err := checkTemplateDepth([]byte(token.String())); err != nil {
				return err
			}
		}
	}
}

func newLenientDecoder(source []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(source), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
}

// excerptsFor returns the parts of a file that can hold top-level blocks of one type. What is not clearly another
// block is kept, and a file that cannot be split is kept whole, so that the parser reports what is wrong.
func excerptsFor(blockType string, source []byte, name string) []excerpt {
	split := splitNative
	if isJSON(source, name) {
		split = splitJSON
	}

	excerpts, ok := split(blockType, source)
	if !ok {
		return []excerpt{{source, 1}}
	}
	return excerpts
}

var blockHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[ \t]*([\w-]+)(?:[ \t]*"[^"\\$%\n]*"|[ \t]+[\w-]+)*[ \t]*\{`)
})

func splitNative(blockType string, source []byte) ([]excerpt, bool) {
	bodies, err := outline(source)
	if err != nil {
		return nil, false
	}

	var excerpts []excerpt
	start, line := 0, 1
	keepUpTo := func(end int) {
		if kept := source[start:end]; !isOnlyComments(kept) {
			excerpts = append(excerpts, excerpt{kept, line})
		}
	}
	for _, body := range bodies {
		header := blockHeader().FindSubmatch(source[body.start:body.end])
		if header == nil || string(header[1]) == blockType || body.start < start {
			continue
		}
		keepUpTo(body.start)
		line += bytes.Count(source[start:body.end], []byte("\n"))
		start = body.end
	}
	keepUpTo(len(source))
	return excerpts, true
}

// isOnlyComments spots what generators write between their blocks.
func isOnlyComments(source []byte) bool {
	for line := range bytes.Lines(source) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("//")) {
			return false
		}
	}
	return true
}

func splitJSON(blockType string, source []byte) ([]excerpt, bool) {
	decoder := newLenientDecoder(source)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, false
	}

	var excerpts []excerpt
	counted, line := 0, 1
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}

		wanted := key.String() == blockType
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}

		if wanted {
			start := int(decoder.InputOffset()) - len(value)
			line += bytes.Count(source[counted:start], []byte("\n"))
			counted = start
			member := fmt.Appendf(nil, "{%q:%s}", blockType, []byte(value))
			excerpts = append(excerpts, excerpt{member, line})
		}
	}

	_, err := decoder.ReadToken()
	return excerpts, err == nil && len(bytes.TrimSpace(source[decoder.InputOffset():])) == 0
}

// shownError is a function's failure that tfout worded, and that quotes at most a name or a path.
type shownError struct{ error }

// Error words the first diagnostic. It leaves out the detail, which may quote the code.
func Error(diagnostics hcl.Diagnostics) error {
	first := diagnostics[0]
	if call, isCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](first); isCall && first.Subject != nil {
		if cause, mayShow := errors.AsType[shownError](call.FunctionCallError()); mayShow {
			return fmt.Errorf("%s: %s(): %w", position(*first.Subject), call.CalledFunctionName(), cause.error)
		}
		return fmt.Errorf("%s: %s(): %s", position(*first.Subject), call.CalledFunctionName(), strings.ToLower(first.Summary))
	}

	summary := strings.ToLower(first.Summary[:1]) + first.Summary[1:]
	if first.Subject == nil {
		return errors.New(summary)
	}
	return fmt.Errorf("%s: %s", position(*first.Subject), summary)
}

func position(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }
