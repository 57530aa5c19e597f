package hcleval

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// HCL's parser needs over 100 bytes of memory for each byte of code, and recurses until the stack overflows. So a
// scanner that only follows brackets, strings and comments goes first. It measures the nesting, and finds the
// top-level blocks, of which only a few need parsing.

// maxDepth counts open brackets, and the operators of the expressions that are open. Both make the parser recurse.
const maxDepth = 5000

var errTooDeep = fmt.Errorf("nested too deeply: the limit is %d levels or operators in one expression", maxDepth)

// errUnbalanced leaves it to the parser to say what exactly is wrong.
var errUnbalanced = errors.New("a bracket, string or comment is not closed")

// span is a range of bytes in a file.
type span struct{ start, end int }

// level is an open bracket, string or heredoc.
type level struct {
	// closer is the byte that ends it, or zero for the file itself and for a heredoc.
	closer byte
	// isText is true inside a template, and marker is a heredoc's last line.
	isText bool
	marker []byte
	// hasLines is true in a body or an object, where a newline ends an expression.
	hasLines bool
	// operators counts those of the expression under way.
	operators int
}

type outliner struct {
	source []byte
	at     int
	levels []level
	depth  int

	lineStart int
	// bodies runs from the start of the line of each top-level brace to its closing brace.
	bodies []span
}

// outline returns the top-level pairs of braces in native syntax.
func outline(source []byte) ([]span, error) {
	scanner := outliner{source: source, levels: []level{{hasLines: true}}}
	err := scanner.run()
	return scanner.bodies, err
}

// checkTemplateDepth is for a string of the JSON syntax, which HCL parses as a template.
func checkTemplateDepth(text []byte) error {
	scanner := outliner{source: text, levels: []level{{isText: true}}}
	if err := scanner.run(); errors.Is(err, errTooDeep) {
		return err
	}
	return nil
}

func (o *outliner) run() error {
	balanced := true
	for o.at < len(o.source) {
		if o.top().isText {
			o.scanText()
		} else if !o.scanCode() {
			balanced = false
		}
		if o.depth > maxDepth {
			return errTooDeep
		}
	}

	if !balanced || len(o.levels) > 1 {
		return errUnbalanced
	}
	return nil
}

func (o *outliner) top() *level { return &o.levels[len(o.levels)-1] }

func (o *outliner) open(opened level) {
	o.levels = append(o.levels, opened)
	o.depth++
}

func (o *outliner) close() {
	o.endExpression()
	o.levels = o.levels[:len(o.levels)-1]
	o.depth--
}

func (o *outliner) countOperator() {
	o.top().operators++
	o.depth++
}

func (o *outliner) endExpression() {
	o.depth -= o.top().operators
	o.top().operators = 0
}

// skip moves past prefix, if that comes next.
func (o *outliner) skip(prefix string) bool {
	found := bytes.HasPrefix(o.source[o.at:], []byte(prefix))
	if found {
		o.at += len(prefix)
	}
	return found
}

// restOfLine leaves out the newline.
func (o *outliner) restOfLine() []byte {
	line, _, _ := bytes.Cut(o.source[o.at:], []byte("\n"))
	return line
}

// scanCode takes one step outside strings. It reports false for a bracket or comment without its other half.
func (o *outliner) scanCode() bool {
	character := o.source[o.at]
	o.at++

	switch character {
	case '\n':
		o.lineStart = o.at
		if o.top().hasLines {
			o.endExpression()
		}
	case ',':
		o.endExpression()
	case '#':
		o.at += len(o.restOfLine())
	case '/':
		return o.scanSlash()
	case '"':
		o.open(level{closer: '"', isText: true})
	case '<':
		o.scanAngle()
	case '(':
		o.open(level{closer: ')'})
	case '[':
		o.countOperator()
		o.open(level{closer: ']'})
	case '{':
		if len(o.levels) == 1 {
			o.bodies = append(o.bodies, span{start: o.lineStart})
		}
		o.open(level{closer: '}', hasLines: true})
	case 'f':
		// Newlines mean nothing in a `for`, although it is written in braces.
		if o.top().operators == 0 && o.startsFor() {
			o.top().hasLines = false
		}
	case ')', ']', '}':
		return o.scanCloser(character)
	case '!', '-', '?', '+', '*', '%', '&', '|', '=', '>', '.':
		o.countOperator()
	}
	return true
}

// startsFor is called after an f.
func (o *outliner) startsFor() bool {
	const separators = " \t\r\n{/#"
	before, after := o.at-2, o.at+len("or")
	return before >= 0 && after < len(o.source) && string(o.source[o.at:after]) == "or" &&
		strings.IndexByte(separators, o.source[before]) >= 0 && strings.IndexByte(separators, o.source[after]) >= 0
}

func (o *outliner) scanSlash() bool {
	switch {
	case o.skip("/"):
		o.at += len(o.restOfLine())
	case o.skip("*"):
		length := bytes.Index(o.source[o.at:], []byte("*/"))
		if length < 0 {
			o.at = len(o.source)
			return false
		}
		o.at += length + len("*/")
	default:
		o.countOperator()
	}
	return true
}

func (o *outliner) scanAngle() {
	if !o.skip("<") {
		o.countOperator()
		return
	}

	o.skip("-")
	line := o.restOfLine()
	o.at += len(line)
	o.open(level{isText: true, marker: bytes.TrimSpace(line)})
}

func (o *outliner) scanCloser(character byte) bool {
	if o.top().closer != character {
		return false
	}

	o.close()
	if len(o.levels) == 1 && character == '}' && !o.top().isText {
		o.bodies[len(o.bodies)-1].end = o.at
	}
	return true
}

// scanText takes one step inside a string, a heredoc or a bare template.
func (o *outliner) scanText() {
	text := o.top()
	switch {
	case o.skip("$${"), o.skip("%%{"):
	case o.skip("${"):
		o.open(level{closer: '}'})
	case o.skip("%{"):
		// Directives nest without brackets.
		o.countOperator()
		o.open(level{closer: '}'})
	case text.closer == '"' && o.skip(`\`):
		o.at++
	case text.closer == '"' && o.skip(`"`):
		o.close()
	case text.marker != nil && o.skip("\n"):
		line := o.restOfLine()
		if bytes.Equal(bytes.TrimSpace(line), text.marker) {
			o.at += len(line)
			o.close()
		}
	default:
		o.at++
	}
}
