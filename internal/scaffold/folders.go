package scaffold

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/terraform/variant"
)

// This file finds the environments in a repository's folders.

// folder is one folder on the way to a stack.
type folder struct {
	name, path string
	parent     *folder
	children   []*folder
	// stacks has the path from here to each stack in or below it. The empty path is the folder itself.
	stacks map[string]bool

	// environment is set if the folder stands for one. rest is what its name says beside that.
	environment, rest string
	// isDoubtful is true if it may stand for one.
	isDoubtful bool
}

// folderTree has each folder by its path from the root.
type folderTree map[string]*folder

func newFolderTree(entries []*Entry, words vocabulary) folderTree {
	tree := folderTree{"": {stacks: map[string]bool{}}}
	for _, entry := range entries {
		parent := tree[""]
		for i, name := range entry.folders {
			path := strings.Join(entry.folders[:i+1], "/")
			if tree[path] == nil {
				tree[path] = &folder{name: name, path: path, parent: parent, stacks: map[string]bool{}}
				parent.children = append(parent.children, tree[path])
			}
			parent = tree[path]
			parent.stacks[strings.Join(entry.folders[i+1:], "/")] = true
		}
	}

	for _, parent := range tree {
		parent.judgeChildren(words)
	}
	return tree
}

// along returns the folders from the root to an entry's.
func (t folderTree) along(entry *Entry) (folders []*folder) {
	for i := range entry.folders {
		folders = append(folders, t[strings.Join(entry.folders[:i+1], "/")])
	}
	return folders
}

func (f *folder) isLeaf() bool { return len(f.children) == 0 }

// judgeChildren goes by their names first, and then by how like those the others are.
func (f *folder) judgeChildren(words vocabulary) {
	isInEnvironment, owners := map[string]bool{}, map[string]int{}
	for _, child := range f.children {
		child.judgeName(words)
		for stack := range child.stacks {
			owners[stack]++
			isInEnvironment[stack] = isInEnvironment[stack] || child.environment != "" && child.rest == ""
		}
	}
	hasEnvironments := slices.Contains(slices.Collect(maps.Values(isInEnvironment)), true)

	for _, child := range f.children {
		if child.environment != "" || soundsShared(child.name) || saysNothing(child.name) {
			continue
		}

		var isLikeEnvironment, isLikeSibling bool
		for stack := range child.stacks {
			isTelling := slices.ContainsFunc(strings.Split(stack, "/"), func(name string) bool {
				return name != "" && !saysNothing(name) && words.environmentIn(name) == ""
			})
			isLikeEnvironment = isLikeEnvironment || isTelling && isInEnvironment[stack]
			isLikeSibling = isLikeSibling || isTelling && owners[stack] > 1
		}

		switch {
		case isLikeEnvironment:
			child.environment = child.name
		case hasEnvironments:
			// A lone stack beside folders of stacks is no environment.
			child.isDoubtful = !child.isLeaf() || isInEnvironment[""]
		default:
			child.isDoubtful = isLikeSibling
		}
	}
}

func (f *folder) judgeName(words vocabulary) {
	named := words.environmentIn(f.name)
	switch {
	case holdsEnvironments(f.parent.name) && (named != "" || !soundsShared(f.name)), named != "" && !f.isLeaf():
		f.environment = f.name
	case named != "":
		// A stack called app-prod is the stack app.
		f.environment = named
		f.rest = strings.Join(slices.DeleteFunc(variant.Words(f.name), func(word string) bool {
			return slices.Contains(variant.Words(named), word)
		}), "-")
	}
}
