//go:build linux

package tests

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// pausingStack stays in the middle of any apply but that of "old", until there is a file called resume.
const pausingStack = `
terraform {
  backend %q {}
}
variable "release" { default = "old" }
resource "terraform_data" "step" {
  triggers_replace = var.release
  input            = var.release
  provisioner "local-exec" {
    command = "[ ${var.release} = old ] || { touch paused; until [ -e resume ]; do sleep 0.05; done; }"
  }
}
output "release" { value = terraform_data.step.output }
`

// running is a program in the background, whose output goes to a file.
type running struct {
	*exec.Cmd
	log func() string
}

func (b *box) start(script string) running {
	name := unique() + ".log"
	b.write(name, "")
	command := b.command(b.t.Context(), "/bin/sh", "-c", "exec "+script+" >"+name+" 2>&1")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(command.Start())
	b.t.Cleanup(func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) })
	return running{command, func() string { return b.read(name) }}
}

func (r running) waitUntil(t testing.TB, isDone func() bool) {
	t.Helper()
	for limit := time.Now().Add(2 * time.Minute); !isDone(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("%s is stuck:\n%s", r.Args, r.log())
		}
	}
}

func (r running) finish(t testing.TB) string {
	t.Helper()
	if err := r.Wait(); err != nil {
		t.Fatalf("%s: %v\n%s", r.Args, err, r.log())
	}
	return r.log()
}

func (b *box) startPausedApply(program string) running {
	apply := b.start(program + " apply -auto-approve -var release=new")
	apply.waitUntil(b.t, func() bool {
		_, err := os.Stat(b.path("paused"))
		return err == nil
	})
	return apply
}

func lockTable(t testing.TB) (endpoint, name string) {
	endpoint, name = "http://"+moto(t), unique()
	call("POST", endpoint, encode(object{
		"TableName": name, "BillingMode": "PAY_PER_REQUEST",
		"KeySchema":            []object{{"AttributeName": "LockID", "KeyType": "HASH"}},
		"AttributeDefinitions": []object{{"AttributeName": "LockID", "AttributeType": "S"}},
	}), "X-Amz-Target", "DynamoDB_20120810.CreateTable", "Content-Type", "application/x-amz-json-1.0",
		"Authorization", "AWS4-HMAC-SHA256 Credential=lab/20260101/us-east-1/dynamodb/aws4_request")
	return endpoint, name
}

func TestInTheMiddleOfARealApply(t *testing.T) {
	t.Parallel()
	me := must(user.Current()).Username + "@" + must(os.Hostname())
	for _, c := range []struct {
		name, tool, backend, workspace string
		extra                          object
	}{
		{name: "local terraform", tool: "terraform", backend: "local"},
		{name: "local tofu", tool: "tofu", backend: "local", workspace: "blue"},
		{name: "lock file", tool: "terraform", backend: "s3", extra: object{"use_lockfile": true}},
		{name: "dynamodb", tool: "tofu", backend: "s3", workspace: "blue"},
		{name: "azurerm", tool: "terraform", backend: "azurerm", workspace: "blue"},
		{name: "gcs", tool: "tofu", backend: "gcs"},
		{name: "pg", tool: "tofu", backend: "pg", workspace: "blue"},
		{name: "consul", tool: "tofu", backend: "consul", workspace: "blue", extra: object{"lock": true}},
		{name: "kubernetes", tool: "terraform", backend: "kubernetes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b, settings, holder := newBox(t).withTerraform(), stores[c.backend](t).at("app"), me
			maps.Copy(settings, c.extra)
			switch c.name {
			case "azurerm":
				b = b.inCustomCloud(settings)
			case "dynamodb":
				settings["endpoints"].(object)["dynamodb"], settings["dynamodb_table"] = lockTable(t)
			case "pg":
				holder = "lab@127.0.0.1"
			}

			b.write("main.tf", fmt.Sprintf(pausingStack, c.backend))
			b.write("prod.tfbackend", tfbackend(settings))
			b.sh(c.tool + " init -backend-config=prod.tfbackend").ok()
			if c.workspace != "" {
				b.sh(c.tool + " workspace new " + c.workspace).ok()
			}
			b.sh(c.tool + " apply -auto-approve").ok()
			b.tfout("get", "release").prints("old").lacks("tfout:")
			b.tfout("states", "--json", "--config", b.write("one.yml", "source: .terraform/terraform.tfstate")).ok().
				has(`"lock": "free"`)

			apply := b.startPausedApply(c.tool)
			described := "locked by " + holder + " since 20"
			b.tfout("get", "release", "--if-locked", "fail").fails(6, described, "--if-locked wait")
			b.tfout("vars", "--if-locked", "warn", "--allow-empty").ok().has(described)
			b.tfout("get", "release", "--timeout", "3s").has("still "+described, "timed out", "TFOUT_IF_LOCKED=ignore")
			b.with("TFOUT_IF_LOCKED=ignore").tfout("vars", "--allow-empty").ok().lacks("tfout:")
			b.tfout("states", "--config", "one.yml").ok().has("held by " + holder)

			waiter := b.start("tfout get release --timeout 5m")
			waiter.waitUntil(t, func() bool { return strings.Contains(waiter.log(), "; waiting") })
			b.write("resume", "")
			apply.finish(t)
			if log := waiter.finish(t); !strings.HasSuffix(log, "\nnew") {
				t.Errorf("the wait did not give the new value:\n%s", log)
			}
			b.sh(c.tool + " plan -detailed-exitcode -var release=new").ok()
		})
	}
}

func TestALockFileOfAKilledRunDoesNotCount(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	b.write("main.tf", fmt.Sprintf(pausingStack, "local"))
	b.sh("tofu init; tofu apply -auto-approve").ok()

	apply := b.startPausedApply("tofu")
	b.tfout("list", "--if-locked", "fail").fails(6, "(apply)")
	check(syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
	_ = apply.Wait()

	b.sh("cat .terraform.tfstate.lock.info").ok().has("OperationTypeApply")
	b.tfout("list", "--if-locked", "fail", "--allow-empty").ok()
}

func TestAPlanIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	b, settings := newBox(t).withTerraform(), s3Store(t).at("app")
	settings["use_lockfile"] = true
	b.write("main.tf", fmt.Sprintf(pausingStack, "s3")+`
variable "file" { default = "main.tf" }
output "slow" { value = length(file(var.file)) }`)
	b.write("prod.tfbackend", tfbackend(settings))
	b.sh("tofu init -backend-config=prod.tfbackend; tofu apply -auto-approve; mkfifo pipe").ok()

	// The plan holds the lock while it waits for the pipe.
	plan := b.start("tofu plan -var file=pipe")
	plan.waitUntil(t, func() bool {
		return strings.Contains(b.tfout("states", "--json", ".terraform/terraform.tfstate").stdout, `"lock": "plan"`)
	})
	b.tfout("get", "release", "--timeout", "10s").prints("old").lacks("tfout:")
}

func TestALockThatCannotBeSeen(t *testing.T) {
	t.Parallel()
	readWith := func(lock http.HandlerFunc) result {
		store := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tflock") {
				lock(w, r)
			} else {
				testkit.Text(stateOf(object{"a": "b"}))(w, r)
			}
		})
		return newBox(t).with("AWS_ENDPOINT_URL_S3="+store.URL, "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=b").
			tfout("get", "a", "s3://bucket/key", "--backend-config", "use_path_style=true")
	}

	readWith(
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
	).prints(
		"b",
	).lacks(
		"tfout:",
	)
	readWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).prints("b").has("no answer in 2s")
}

func TestAnsibleIsToldForWhomItWaits(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b = b.withTerraform().installed()
		b.write("main.tf", fmt.Sprintf(pausingStack, "local"))
		b.write("tfout.yml", "plugin: tfout.state.inventory\ntimeout: 5m")
		b.write("by-task.yml", `[{hosts: localhost, tasks: [tfout.state.load_terraform_vars: {source: ., timeout: 5m},
  debug: {msg: "got {{ release }}"}]}]`)
		b.write("by-inventory.yml", `[{hosts: localhost, tasks: [debug: {msg: "got {{ release }}"}]}]`)
		b.sh("tofu init; tofu apply -auto-approve").ok()

		apply := b.startPausedApply("tofu")
		plays := []running{b.start("ansible-playbook by-task.yml"), b.start("ansible-playbook -i tfout.yml by-inventory.yml")}
		for _, play := range plays {
			play.waitUntil(t, func() bool { return strings.Contains(play.log(), "locked by") })
		}

		b.write("resume", "")
		apply.finish(t)
		for _, play := range plays {
			testkit.Has(t, play.finish(t), "got new")
		}
	})
}
