package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file makes one request with the SDK's signer, since DynamoDB's client would slow every start-up.

var tableVariables = []string{"AWS_ENDPOINT_URL_DYNAMODB", "AWS_DYNAMODB_ENDPOINT"}

func lockInTable(ctx context.Context, config backends.Config, table string) (backends.Lock, error) {
	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}
	request, err := newGetItem(ctx, config, session.Config, table)
	if err != nil {
		return backends.Lock{}, err
	}

	found, err := sendGetItem(session.Config.HTTPClient, request)
	if err == nil {
		return found, nil
	}

	err = fmt.Errorf("DynamoDB table %s: %w", table, err)
	switch {
	case errors.Is(err, backends.ErrDenied):
		err = fault.Hint(err, "used "+session.Credential+"; it needs dynamodb:GetItem")
	case errors.Is(err, backends.ErrNotFound):
		// A 404 is from a server that is not DynamoDB, and must not pass for a free lock.
		err = fmt.Errorf("DynamoDB table %s: the endpoint answers HTTP 404", table)
	case connect.StatusOf(err).Code == "ResourceNotFoundException":
		err = fault.Hint(err, "there is no such table in "+session.Config.Region)
	}
	return backends.Lock{}, err
}

func newGetItem(ctx context.Context, config backends.Config, sdk aws.Config, table string) (*http.Request, error) {
	endpoint, err := tableEndpoint(ctx, config, sdk)
	if err != nil {
		return nil, fault.Mark(fault.ErrUsage, err)
	}
	credentials, err := sdk.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, connect.CredentialError("renewing the AWS credentials", awsauth.Classify(err))
	}

	body := jsonvalue.Encode(map[string]any{
		"TableName":      table,
		"Key":            map[string]any{"LockID": map[string]string{"S": config.Text("bucket") + "/" + objectKey(config)}},
		"ConsistentRead": true,
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, fault.Usage("the dynamodb endpoint is not a valid URL")
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810.GetItem")
	request.Header.Set("User-Agent", connect.UserAgent(config).Header(""))

	sum := sha256.Sum256(body)
	digest := hex.EncodeToString(sum[:])
	return request, v4.NewSigner().SignHTTP(ctx, credentials, request, digest, "dynamodb", sdk.Region, time.Now())
}

// tableEndpoint falls back on STS's rules, whose hosts differ from DynamoDB's only in the service's name.
func tableEndpoint(ctx context.Context, config backends.Config, sdk aws.Config) (string, error) {
	custom, err := awsauth.Endpoint(config, "dynamodb", "dynamodb_endpoint", tableVariables...)
	custom = cmp.Or(custom, aws.ToString(sdk.BaseEndpoint))
	if err != nil || custom != "" {
		return custom, err
	}

	resolved, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sts.EndpointParameters{
		Region:       &sdk.Region,
		UseFIPS:      new(config.Bool("use_fips_endpoint")),
		UseDualStack: new(config.Bool("use_dualstack_endpoint")),
	})
	return strings.Replace(resolved.URI.String(), "://sts", "://dynamodb", 1), err
}

func sendGetItem(client aws.HTTPClient, request *http.Request) (backends.Lock, error) {
	response, err := client.Do(request)
	if err != nil {
		return backends.Lock{}, connect.NetworkError(err)
	}
	defer response.Body.Close()
	body, err := fileio.ReadAll(connect.Body(response.Body), fileio.MaxLockInfo)
	if err != nil {
		return backends.Lock{}, err
	}

	var reply struct {
		Item      map[string]struct{ S string }
		ErrorType string `json:"__type"`
	}
	err = json.Unmarshal(body, &reply)

	switch {
	case response.StatusCode != http.StatusOK:
		code := reply.ErrorType[strings.LastIndex(reply.ErrorType, "#")+1:]
		return backends.Lock{}, awsauth.StatusError(response, code)
	case err != nil:
		return backends.Lock{}, errors.New("the server's reply is not the JSON that its API defines")
	case len(reply.Item) == 0:
		return backends.Lock{}, nil
	}
	return backends.HeldLock([]byte(reply.Item["Info"].S)), nil
}
