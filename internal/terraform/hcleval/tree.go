package hcleval

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Tree is a file, a block or an expression, in a form that lets one part be evaluated without the rest. A block and
// an object that is written out both have members, and each of a block's labels is one more level.
type Tree struct {
	// Names lists the members in the order written.
	Names   []string
	members map[string]*Tree
	// expression is set for a tree without members.
	expression hclsyntax.Expression
	// parent and key are set for what Select took from an expression.
	parent *Tree
	key    string
	// mistake counts only if this part is needed.
	mistake error

	// body is set for a file or a block in the native syntax.
	body *hclsyntax.Body

	at     hcl.Range
	source []byte
}

// ParseTree reads a file in HCL's native or JSON syntax.
func ParseTree(path string) (*Tree, error) {
	source, err := readRegular(path)
	if err != nil {
		return nil, err
	}
	body, err := Parse(source, path)
	if err != nil {
		return nil, err
	}

	root := newBranch(hcl.Range{Filename: path, Start: hcl.InitialPos}, source)
	if native, isNative := body.(*hclsyntax.Body); isNative {
		root.addBody(native)
		return root, nil
	}

	attributes, diagnostics := body.JustAttributes()
	if diagnostics.HasErrors() {
		return nil, Error(diagnostics)
	}
	for name, attribute := range attributes {
		expression, err := toNative(attribute.Expr)
		if err != nil {
			return nil, err
		}
		root.add(name, treeOf(expression, source))
	}
	return root, nil
}

func newBranch(at hcl.Range, source []byte) *Tree {
	return &Tree{members: map[string]*Tree{}, at: at, source: source}
}

func (t *Tree) addBody(body *hclsyntax.Body) {
	t.body = body
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		t.add(name, treeOf(body.Attributes[name].Expr, t.source))
	}

	for _, block := range body.Blocks {
		branch := t
		for _, name := range append([]string{block.Type}, block.Labels...) {
			if !branch.Member(name).HasMembers() {
				branch.add(name, newBranch(block.Range(), t.source))
			}
			branch = branch.members[name]
		}
		branch.addBody(block.Body)
	}
}

func (t *Tree) add(name string, member *Tree) {
	if t.members[name] == nil {
		t.Names = append(t.Names, name)
	} else {
		member.mistake = fmt.Errorf("%s: %s is set twice", member.Position(), name)
	}
	t.members[name] = member
}

func treeOf(expression hclsyntax.Expression, source []byte) *Tree {
	leaf := &Tree{expression: expression, at: expression.Range(), source: source}
	object, isObject := expression.(*hclsyntax.ObjectConsExpr)
	if !isObject {
		return leaf
	}

	branch := newBranch(leaf.at, source)
	for _, item := range object.Items {
		name, isLiteral := literalKey(item.KeyExpr)
		if !isLiteral || branch.members[name] != nil {
			return leaf
		}
		branch.add(name, treeOf(item.ValueExpr, source))
	}
	return branch
}

// treeOfAnySyntax keeps no source, so Mentions finds nothing in it.
func treeOfAnySyntax(expression hcl.Expression) *Tree {
	native, err := toNative(expression)
	if err != nil {
		return &Tree{mistake: err, at: expression.Range()}
	}
	return treeOf(native, nil)
}

func literalKey(key hclsyntax.Expression) (string, bool) {
	if wrapper, isWrapped := key.(*hclsyntax.ObjectConsKeyExpr); isWrapped {
		if name := hcl.ExprAsKeyword(wrapper.Wrapped); name != "" && !wrapper.ForceNonLiteral {
			return name, true
		}
		key = wrapper.Wrapped
	}

	template, isTemplate := key.(*hclsyntax.TemplateExpr)
	if !isTemplate || !template.IsStringLiteral() {
		return "", false
	}
	text, _ := template.Value(nil)
	return text.AsString(), true
}

// Member returns a member that is written out, or nil. A nil tree has none.
func (t *Tree) Member(name string) *Tree {
	if t == nil {
		return nil
	}
	return t.members[name]
}

// Select is Member, but also reaches into the value of an expression. There a missing member is null.
func (t *Tree) Select(name string) *Tree {
	if t == nil || t.HasMembers() {
		return t.Member(name)
	}
	return &Tree{parent: t, key: name, at: t.at, source: t.source}
}

// Labelled is one block. Its label is empty if it has none.
type Labelled struct {
	Label string
	Body  *Tree
}

// Blocks returns those of one type in the order written. Unlike Member, it keeps apart two that have the same label.
// The JSON syntax does not mark labels, so there a block without one is known by an attribute that it must have.
func (t *Tree) Blocks(blockType, requiredAttribute string) (blocks []Labelled) {
	all := t.Member(blockType)
	if !all.HasMembers() {
		return nil
	}

	if t.body != nil {
		for _, block := range t.body.Blocks {
			if block.Type == blockType {
				body := newBranch(block.Range(), t.source)
				body.addBody(block.Body)
				blocks = append(blocks, Labelled{strings.Join(block.Labels, " "), body})
			}
		}
		return blocks
	}

	if required := all.Member(requiredAttribute); required != nil && !required.HasMembers() {
		return []Labelled{{"", all}}
	}
	for _, label := range all.Names {
		if body := all.Member(label); body.HasMembers() {
			blocks = append(blocks, Labelled{label, body})
		}
	}
	return blocks
}

// HasMembers is true for a block, and for an object whose keys are written out.
func (t *Tree) HasMembers() bool { return t != nil && t.members != nil }

// Position is the file and line.
func (t *Tree) Position() string { return position(t.at) }

// Mentions reports whether the tree's own text has any of these words.
func (t *Tree) Mentions(words ...string) bool {
	if t.HasMembers() {
		return slices.ContainsFunc(t.Names, func(name string) bool { return t.members[name].Mentions(words...) })
	}
	return t != nil && slices.ContainsFunc(words, func(word string) bool {
		return bytes.Contains(t.at.SliceBytes(t.source), []byte(word))
	})
}
