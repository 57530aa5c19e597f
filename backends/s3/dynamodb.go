package s3

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
)

var tableVariables = []string{"AWS_ENDPOINT_URL_DYNAMODB", "AWS_DYNAMODB_ENDPOINT"}

func lockInTable(ctx context.Context, config backends.Config, table string) (backends.Lock, error) {
	endpoint, err := awsauth.Endpoint(config, "dynamodb", "dynamodb_endpoint", tableVariables...)
	if err != nil {
		return backends.Lock{}, fault.Mark(fault.ErrUsage, err)
	}
	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}
	session.Config.Region, err = tableRegion(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	client := dynamodb.NewFromConfig(session.Config, func(o *dynamodb.Options) {
		awsauth.PointAt(endpoint, &o.BaseEndpoint,
			&o.EndpointOptions.UseFIPSEndpoint, &o.EndpointOptions.UseDualStackEndpoint)
	})
	lockID := &types.AttributeValueMemberS{Value: config.Text("bucket") + "/" + objectKey(config)}
	reply, err := client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &table, Key: map[string]types.AttributeValue{"LockID": lockID}, ConsistentRead: new(true),
	})
	if err != nil {
		return backends.Lock{}, fmt.Errorf("DynamoDB table %s: %w", table, explainTable(err, session))
	}
	if len(reply.Item) == 0 {
		return backends.Lock{}, nil
	}

	var info []byte
	if text, isText := reply.Item["Info"].(*types.AttributeValueMemberS); isText {
		info = []byte(text.Value)
	}
	return backends.HeldLock(info), nil
}

// tableRegion is the bucket's, since Terraform has one region for both. Another region may have a table of the same
// name, in which the lock would always look free.
func tableRegion(ctx context.Context, config backends.Config) (string, error) {
	// No run could use a backend block whose own region was wrong.
	if config.Has("region") && config.Variable("region") == "" && !config.Exact {
		return config.Text("region"), nil
	}

	store, err := dial(ctx, config)
	if err != nil {
		return "", err
	}
	return store.findRegion(ctx)
}

func explainTable(sdkErr error, session awsauth.Session) error {
	err := awsauth.Classify(sdkErr)
	switch code := connect.StatusOf(err).Code; {
	case code == "InvalidSignatureException":
		return fault.Hint(err, "used "+session.Credential+"; its secret key is wrong, or this machine's clock is")
	case code == "ResourceNotFoundException":
		return fault.Hint(err, "there is no such table in "+session.Config.Region)
	case errors.Is(err, backends.ErrDenied):
		return fault.Hint(err, "used "+session.Credential+"; it needs dynamodb:GetItem")
	case errors.Is(err, backends.ErrNotFound):
		// A 404 is from a server that is not DynamoDB, and must not pass for a free lock.
		return errors.New("the endpoint answers HTTP 404")
	}
	return err
}
