package awsauth

import (
	"context"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
)

// AccountID asks STS whose the environment's own credentials are.
func AccountID(ctx context.Context, env environ.Env) (account string, err error) {
	// Going through a Driver gives the settings their variables, and errors their redaction.
	ask := func(ctx context.Context, config backends.Config) (*backends.Stream, error) {
		session, err := Load(ctx, config)
		if err != nil {
			return nil, err
		}
		caller, err := sts.NewFromConfig(session.Config).GetCallerIdentity(ctx, nil)
		if err != nil {
			return nil, credentialError("asking for the account ID", err)
		}

		account = aws.ToString(caller.Account)
		return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader(account))}, nil
	}

	drivers := backends.Drivers{{Name: "aws", Settings: Settings(backends.Setting{Name: "s3"}), Open: ask}}
	stream, err := drivers.Open(ctx, backends.Source{Backend: "aws", Env: env})
	if err != nil {
		return "", err
	}
	return account, stream.Close()
}
