//go:build linux

package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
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
