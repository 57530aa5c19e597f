package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/plugin"
)

func readModuleCall(args []string) (ansible.Call, bool) {
	if info, err := os.Stat(args[0]); len(args) != 1 || err != nil || !info.Mode().IsRegular() {
		return ansible.Call{}, false
	}
	data, _ := fileio.ReadText(args[0])
	call, err := ansible.ParseCall(data)
	return call, err == nil
}

func runModule(ctx context.Context, call ansible.Call, env environ.Env) error {
	server := plugin.NewServer(app.New(env))
	return answer(func() ([]byte, error) { return server.Module(ctx, call) },
		func(err error) []byte { return server.ModuleFailure(call, err) })
}

// pluginCommand serves the collection, which sends its arguments on standard input to keep them out of the process
// list.
func pluginCommand(env environ.Env) *cobra.Command {
	return &cobra.Command{
		Use:    "plugin KIND PROTOCOL",
		Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) < 2 {
				return fault.Usage("this command is for the Ansible collection")
			}

			server := plugin.NewServer(app.New(env))
			server.OnWait = func(line []byte) { _ = emit(append(line, '\n')) }
			return answer(func() ([]byte, error) {
				input, err := fileio.ReadAll(os.Stdin, fileio.MaxConfigFile)
				if err != nil {
					return nil, err
				}
				return server.Answer(command.Context(), args[0], args[1], input)
			}, server.Failure)
		},
	}
}

// answer prints JSON whatever happens, since Ansible shows anything else raw.
func answer(serve func() ([]byte, error), failure func(error) []byte) error {
	reply, err := func() (reply []byte, err error) {
		defer fault.Recover(&err)
		return serve()
	}()
	if err != nil {
		reply, err = failure(err), exitError{status: statusOf(err)}
	}

	if writeErr := emit(append(reply, '\n')); writeErr != nil {
		return writeErr
	}
	return err
}
