package awsauth

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/settings"
)

// AccountID asks STS whose the environment's own credentials are.
func AccountID(ctx context.Context, env environ.Env) (string, error) {
	config, err := settings.Resolve(Settings(), settings.Given{Env: env})
	if err != nil {
		return "", err
	}
	session, err := Load(ctx, config)
	if err != nil {
		return "", settings.Redact(config, err)
	}

	account, err := accountOf(ctx, session.Config)
	return account, settings.Redact(config, err)
}

func accountOf(ctx context.Context, config aws.Config) (string, error) {
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", credentialError("asking for the account ID", err)
	}
	return aws.ToString(caller.Account), nil
}
