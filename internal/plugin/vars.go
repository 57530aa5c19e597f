package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/secrets"
)

// This file answers the vars plugin, which gives each group the outputs of the config file that is named after it.

type varsRequest struct {
	Folder string
	// Files are the names of those in it that may be tfout's.
	Files []string
	// Groups are all of the inventory's. The files of those in Done have been read already.
	Groups, Done []string
}

// groupVars reads the files of the inventory's groups at once. Each has a reply of its own, so that a failure stops
// only the plays that reach its group. The other files are left for groups that a task may yet make.
func (s *Server) groupVars(ctx context.Context, call ansible.Call) ([]byte, error) {
	var request varsRequest
	if err := json.Unmarshal(jsonvalue.Encode(call.Args), &request); err != nil {
		return nil, err
	}
	files, err := s.groupFiles(request.Folder, request.Files)
	if err != nil {
		return nil, err
	}

	var groups []string
	unread := []string{}
	for _, group := range slices.Sorted(maps.Keys(files)) {
		switch {
		case slices.Contains(request.Done, group):
		case slices.Contains(request.Groups, group):
			groups = append(groups, group)
		default:
			unread = append(unread, group)
			s.app.Notes.Warnf("%s", noSuchGroup(files[group], group, request.Groups))
		}
	}

	replies, err := s.readGroups(ctx, groups, files)
	return jsonvalue.Encode(map[string]any{
		"groups": replies, "unread": unread, "warnings": s.warnings(),
	}), err
}

// groupFiles returns each group's file.
func (s *Server) groupFiles(folder string, names []string) (map[string]string, error) {
	files := map[string]string{}
	for _, name := range names {
		path, extension := filepath.Join(folder, name), filepath.Ext(name)
		group := strings.TrimSuffix(name, extension)
		switch {
		case strings.HasPrefix(name, "."), strings.HasSuffix(name, "~"):
		case !slices.Contains([]string{".yml", ".yaml", ".json", ""}, extension):
			// Those are the endings that group_vars takes.
		case files[group] != "":
			return nil, fault.Usage("%s and %s are both for the group %s; keep one", files[group], path, group)
		default:
			files[group] = path
		}
	}
	return files, nil
}

func noSuchGroup(file, group string, known []string) string {
	warning := file + " names no group of the inventory, so it is read only if a task makes one"
	if nearest := fault.Nearest(group, known); nearest != "" {
		warning += fmt.Sprintf("; did you mean %s?", nearest)
	}
	return warning
}

func (s *Server) readGroups(ctx context.Context, groups []string, files map[string]string) (ansible.Vars, error) {
	// No state is read until every file is decrypted, since the call is then made again.
	jobs := make([]groupJob, len(groups))
	var encrypted document.Encrypted
	for i, group := range groups {
		jobs[i] = s.newGroupJob(ctx, files[group])
		needed, _ := errors.AsType[document.Encrypted](jobs[i].err)
		encrypted.Texts = append(encrypted.Texts, needed.Texts...)
	}
	if len(encrypted.Texts) > 0 {
		return nil, encrypted
	}

	var reads sync.WaitGroup
	for i := range jobs {
		reads.Go(func() { jobs[i].run(ctx) })
	}
	reads.Wait()

	replies := ansible.Vars{}
	for i, job := range jobs {
		replies[groups[i]] = job.reply
		if job.err != nil {
			replies[groups[i]] = job.server.Failure(job.err)
		}
	}
	return replies, nil
}

// groupJob is the reading of one file. It has a server of its own, for its own warnings.
type groupJob struct {
	server *Server
	config config.Config
	reply  []byte
	err    error
}

func (s *Server) newGroupJob(ctx context.Context, file string) groupJob {
	job := groupJob{server: NewServer(s.app)}
	job.server.OnWait = s.OnWait
	call := ansible.Call{Args: map[string]any{"config": file}}
	job.config, job.err = job.server.configureLookup(ctx, call, config.Defaults{Use: secrets.Used, ForGroup: true})
	return job
}

func (j *groupJob) run(ctx context.Context) {
	defer fault.Recover(&j.err)
	if j.err != nil {
		return
	}

	j.reply, j.err = j.server.groupReply(ctx, j.config)
	if j.err != nil {
		j.err = fmt.Errorf("%s: %w", j.config.File, j.err)
	}
}

func (s *Server) groupReply(ctx context.Context, c config.Config) ([]byte, error) {
	vars, err := s.app.Vars(ctx, c, app.ForAnsible)
	if err != nil {
		return nil, err
	}
	values, err := vars.Vars.UnmarkedJSON()
	if err != nil {
		return nil, err
	}

	return jsonvalue.Object(ansible.Vars{
		"vars":     values,
		"secrets":  jsonvalue.Encode(secretTexts(vars.Delivered)),
		"warnings": jsonvalue.Encode(s.warnings(note.Remark)),
	}), nil
}
