//go:build linux

package tests

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
	"testing"
	"time"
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
			b.tfout("get", "release", "--if-locked", "fail").prints("old").lacks("tfout:")
			b.tfout("states", "--json", "--config", b.write("one.yml", "source: .terraform/terraform.tfstate")).ok().
				has(`"lock": "free"`)

			apply := b.startPausedApply(c.tool)
			described := "locked by " + holder + " since 20"
			b.tfout("get", "release", "--if-locked", "fail").fails(6, described, "--if-locked wait")
			b.tfout("vars", "--if-locked", "warn", "--allow-empty").ok().has(described)
			b.tfout("get", "release", "--if-locked", "wait", "--timeout", "3s").has("still "+described, "timed out")
			b.tfout("states", "--config", "one.yml").ok().has("held by " + holder)

			waiter := b.start("tfout get release --if-locked wait --timeout 5m")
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
