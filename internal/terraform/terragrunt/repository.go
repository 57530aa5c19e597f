package terragrunt

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Repository shows the folders as they would be if every stack had just been generated. Nothing is written: a file of a
// stack's unit is read from the unit's source. Unexported methods take absolute paths.
type Repository struct {
	run   *Run
	ctx   context.Context
	query workdir.Query
}

// Repository returns the folders that one query sees.
func (r *Run) Repository(ctx context.Context, query workdir.Query) Repository {
	return Repository{r, ctx, query}
}

// absolute keeps symbolic links, as Terragrunt does, unless a .. behind one would make the path wrong.
func (r Repository) absolute(path string) string {
	if r.run.workingDir == "" {
		r.run.workingDir, _ = os.Getwd()
	}

	kept := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		kept = filepath.Join(r.run.workingDir, path)
	}
	if strings.Contains(path, "..") && fileio.Absolute(kept) != fileio.Absolute(path) {
		return fileio.Absolute(path)
	}
	return kept
}

// upwardsFrom yields a path, and then each folder above it.
func upwardsFrom(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// ownerOf returns the innermost unit or stack whose generated folder is or holds a path, or nil.
func (r Repository) ownerOf(path string) *component {
	for above := range upwardsFrom(filepath.Dir(path)) {
		if owner := r.stackIn(above).componentHolding(path); owner != nil {
			return owner
		}
	}
	return nil
}

// componentAt returns the unit or stack that is generated in exactly this folder, or nil.
func (r Repository) componentAt(dir string) *component {
	if owner := r.ownerOf(filepath.Join(dir, unitFile)); owner != nil && owner.dir == dir {
		return owner
	}
	return nil
}

// onDisk returns where the contents of a path are to be found.
func (r Repository) onDisk(path string) string {
	inSource := r.ownerOf(path).original(path)
	if inSource != "" && (fileio.Exists(inSource) || wasGenerated(path)) {
		return inSource
	}
	return path
}

func (r Repository) exists(path string) bool {
	found := r.onDisk(path)
	if found == path && r.ownerOf(path) != nil && isFromStackFile(path) {
		// The stack's file says what this holds now.
		return false
	}

	// A thousand units ask after the same few files.
	exists, _ := r.run.files.get(found, func() (bool, error) { return fileio.Exists(found), nil })
	return exists
}

func (r Repository) parse(path string) (*hcleval.Tree, error) {
	path = r.onDisk(path)
	return r.run.trees.get(path, func() (*hcleval.Tree, error) { return hcleval.ParseTree(path) })
}

// wasGenerated is true for a file that `terragrunt stack generate` put there, as against one that a user added.
func wasGenerated(path string) bool {
	// The manifest is binary, and has the path of each file that was copied.
	manifest, _ := fileio.ReadBytes(filepath.Join(filepath.Dir(path), ".terragrunt-stack-manifest"))
	return bytes.Contains(manifest, []byte(path)) || isFromStackFile(path)
}

// isFromStackFile is true for a file in which Terragrunt wrote out a part of a stack's file.
func isFromStackFile(path string) bool {
	names := []string{valuesFile, autoincludeFile, stackAutoincludeFile}
	return slices.Contains(names, filepath.Base(path)) && isSigned(path)
}

// IsDir is also true for a folder that a stack would generate.
func (r Repository) IsDir(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}

	path = r.absolute(path)
	return r.componentAt(path) != nil || len(r.generatedIn(path)) > 0 || fileio.IsDir(r.onDisk(path))
}

// Names lists what is in a folder, in order. It leaves out what only Generated knows.
func (r Repository) Names(dir string) ([]string, error) {
	dir = r.absolute(dir)
	names := map[string]bool{}
	for _, folder := range []string{dir, r.ownerOf(dir).original(dir)} {
		entries, err := os.ReadDir(folder)
		if err != nil && fileio.Exists(folder) {
			return nil, fault.WithoutPath(err)
		}
		for _, entry := range entries {
			names[entry.Name()] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// Generated returns the folders in dir that are, or lead to, the units of a stack. What is in a stack's
// .terragrunt-stack counts as being in the stack's own folder.
func (r Repository) Generated(dir string) (paths []string) {
	for _, name := range r.generatedIn(r.absolute(dir)) {
		path := fileio.Join(dir, name)
		if name == stackDir && r.componentAt(r.absolute(path)) == nil {
			paths = append(paths, r.Generated(path)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r Repository) generatedIn(dir string) (names []string) {
	for above := range upwardsFrom(dir) {
		if s := r.stackIn(above); s != nil {
			names = append(names, s.subfolders[dir]...)
		}
	}
	return names
}

// Resolve adds the .terragrunt-stack that a path to a stack's unit may leave out. Any other path stays as it is.
func (r Repository) Resolve(path string) string {
	dir, name := filepath.Split(filepath.Clean(path))
	if _, err := os.Lstat(path); err == nil || dir == "" || name == "" {
		return path
	}

	dir = r.Resolve(filepath.Clean(dir))
	for _, candidate := range []string{filepath.Join(dir, name), filepath.Join(dir, stackDir, name)} {
		if r.IsDir(candidate) {
			return candidate
		}
	}
	return path
}

// terraformFiles is hcleval.FilesIn for a folder that may be generated.
func (r Repository) terraformFiles(dir string) (map[string]hcleval.File, error) {
	if r.ownerOf(dir).original(dir) == "" {
		return hcleval.FilesIn(dir)
	}

	names, err := r.Names(dir)
	files := map[string]hcleval.File{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !hcleval.IsConfigFile(name) }) {
		if path := r.onDisk(filepath.Join(dir, name)); fileio.Exists(path) && !fileio.IsDir(path) {
			files[name] = hcleval.File{Path: path}
		}
	}
	return files, err
}
