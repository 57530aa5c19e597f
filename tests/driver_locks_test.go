//go:build linux

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
)

func createLockTable(t testing.TB, endpoint, region, name string) {
	client := dynamodb.New(dynamodb.Options{
		BaseEndpoint: &endpoint, Region: region, Credentials: s3Client(endpoint).Options().Credentials,
	})
	must(client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: &name, BillingMode: tabletypes.BillingModePayPerRequest,
		KeySchema:            []tabletypes.KeySchemaElement{{AttributeName: new("LockID"), KeyType: "HASH"}},
		AttributeDefinitions: []tabletypes.AttributeDefinition{{AttributeName: new("LockID"), AttributeType: "S"}},
	}))
}

func TestTheLockTableIsInTheBucketsRegion(t *testing.T) {
	t.Parallel()
	endpoint, name := "http://"+moto(t), unique()
	must(s3Client(endpoint).CreateBucket(t.Context(), &s3.CreateBucketInput{
		Bucket: &name, CreateBucketConfiguration: &types.CreateBucketConfiguration{LocationConstraint: "eu-west-1"},
	}))
	createLockTable(t, endpoint, "eu-west-1", name)
	createLockTable(t, endpoint, "us-east-1", name)

	b := newBox(t).withTerraform().
		with("AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID="+minioUser, "AWS_SECRET_ACCESS_KEY="+minioPassword)
	b.write("main.tf", fmt.Sprintf(pausingStack, "s3"))
	b.write("prod.tfbackend", tfbackend(object{
		"bucket": name, "key": "app", "region": "eu-west-1", "dynamodb_table": name, "use_path_style": true,
		"skip_credentials_validation": true, "skip_requesting_account_id": true, "skip_metadata_api_check": true,
	}))
	b.sh("tofu init -backend-config=prod.tfbackend; tofu apply -auto-approve").ok()
	byURL := strings.Fields("get release s3://" + name + "/app --if-locked fail --backend-config dynamodb_table=" + name)
	b.tfout(byURL...).prints("old")

	b.startPausedApply("tofu")
	b.tfout("get", "release", "--if-locked", "fail").fails(6, "(apply)")
	b.tfout(byURL...).fails(6, "(apply)")
	b.with("AWS_REGION=us-east-1").tfout(byURL...).fails(6, "(apply)")
}

// savingStack saves in the middle of any apply but that of "old", since both tools save when a step ends 20 seconds
// after the first one. It then waits until there is a file called resume.
const savingStack = `
terraform {
  backend %q {}
}
variable "release" { default = "old" }
resource "terraform_data" "quick" { triggers_replace = var.release }
resource "terraform_data" "slow" {
  triggers_replace = terraform_data.quick.id
  provisioner "local-exec" { command = var.release == "old" ? "true" : "touch started; sleep 21" }
}
resource "terraform_data" "last" {
  triggers_replace = terraform_data.slow.id
  input            = var.release
  provisioner "local-exec" {
    command = "[ ${var.release} = old ] || { touch paused; until [ -e resume ]; do sleep 0.05; done; }"
  }
}
output "release" { value = terraform_data.last.output }
`

func (b *box) hasFile(name string) func() bool {
	return func() bool {
		_, err := os.Stat(b.path(name))
		return err == nil
	}
}

// newDatabase keeps Terraform's creation lock, which is for a whole database, from stopping other tests.
func newDatabase(t testing.TB) (connection string) {
	address, name := postgres(t), unique()
	sql(address, "CREATE DATABASE "+name)
	return strings.Replace(pgURL("lab", pgPassword, address), "/postgres?", "/"+name+"?", 1)
}

func TestTheFirstApplyOnPostgreSQLHoldsALock(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			b, connection := newBox(t).withTerraform(), newDatabase(t)
			initialise := func(schema string) (*box, backends.Source) {
				stack, settings := b.in(schema), object{"conn_str": connection, "schema_name": schema}
				stack.write("main.tf", fmt.Sprintf(savingStack, "pg"))
				stack.write("prod.tfbackend", tfbackend(settings))
				stack.sh(program + " init -backend-config=prod.tfbackend").ok()
				return stack, backends.Source{Backend: "pg", Settings: settings}
			}
			isLocked := func(state backends.Source) bool { return must(all.Drivers().Lock(t.Context(), state)).Blocks() }
			hasRow := func(state backends.Source) bool {
				stream, err := all.Drivers().Open(t.Context(), state)
				return err == nil && stream.Close() == nil
			}

			otherStack, other := initialise("other")
			otherStack.sh(program + " apply -auto-approve").ok()
			stack, state := initialise("app")
			equal(t, isLocked(state), false)

			apply := stack.start(program + " apply -auto-approve -var release=new")
			apply.waitUntil(t, stack.hasFile("started"))
			equal(t, []bool{hasRow(state), isLocked(state), isLocked(other)}, []bool{false, true, false})

			apply.waitUntil(t, stack.hasFile("paused"))
			equal(t, []bool{hasRow(state), isLocked(state), isLocked(other)}, []bool{true, true, false})

			stack.write("resume", "")
			apply.finish(t)
			equal(t, isLocked(state), false)
		})
	}
}

func TestAnOpenConsoleDoesNotBlock(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	b.write("main.tf", fmt.Sprintf(pausingStack, "local"))
	b.sh("tofu init; tofu apply -auto-approve; mkfifo input").ok()
	look := func() backends.Lock {
		return must(all.Drivers().Lock(t.Context(), backends.Source{Backend: "local", Dir: b.dir}))
	}

	console := b.start("tofu console <>input")
	console.waitUntil(t, func() bool { return look().Operation != "" })
	equal(t, []any{look().Operation, look().Blocks()}, []any{backends.OperationConsole, false})
}
