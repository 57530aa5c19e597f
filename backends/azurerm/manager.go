package azurerm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/azureauth"
	"github.com/tfout/tfout/internal/fault"
)

// resourceManager makes the two calls that a reader needs, which do not justify linking the management SDK.
type resourceManager struct {
	config backends.Config
	client *http.Client
	who    azureauth.Identity
}

type accountReply struct {
	Keys       []struct{ Value, Permissions string }
	Properties struct{ PrimaryEndpoints struct{ Blob string } }
}

func (m resourceManager) accountKey(ctx context.Context) (string, error) {
	reply, err := m.call(ctx, "/listKeys")
	if err != nil {
		return "", err
	}
	for _, key := range reply.Keys {
		if strings.EqualFold(key.Permissions, "full") {
			return key.Value, nil
		}
	}
	return "", fault.Hint(fault.New(backends.ErrDenied, "Resource Manager returned no usable key for the account"),
		"set use_azuread_auth=true")
}

func (m resourceManager) blobEndpoint(ctx context.Context) (string, error) {
	if !m.config.Has("resource_group_name") {
		return "", fault.Usage("lookup_blob_endpoint needs resource_group_name")
	}
	reply, err := m.call(ctx, "")
	if err == nil && reply.Properties.PrimaryEndpoints.Blob == "" {
		err = errors.New("the storage account has no blob endpoint")
	}
	return reply.Properties.PrimaryEndpoints.Blob, err
}

// call gets the account, or posts one of its actions.
func (m resourceManager) call(ctx context.Context, action string) (accountReply, error) {
	token, err := m.who.Tokens(m.config).For(ctx, m.who.Cloud.ManagerAudience)
	if err != nil {
		return accountReply{}, err
	}

	subscription, err := m.who.Subscription(ctx, m.config)
	if err != nil {
		return accountReply{}, err
	}

	group := m.config.Text("resource_group_name")
	address := fmt.Sprintf(
		"%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s%s?api-version=2023-01-01",
		m.who.Cloud.Manager, url.PathEscape(subscription), url.PathEscape(group), m.config.Text("storage_account_name"),
		action)
	reply, err := connect.Once(ctx, connect.Key("azure account", m.who, address), func() (reply accountReply, err error) {
		caller := connect.Caller{Client: m.client, Header: connect.Bearer(token)}
		if action == "" {
			err = caller.GetJSON(ctx, address, &reply)
		} else {
			err = caller.PostJSON(ctx, address, nil, &reply)
		}
		return reply, err
	})

	switch {
	case errors.Is(err, backends.ErrNotFound):
		err = fault.Hint(fault.New(backends.ErrNotFound, "no such storage account in resource group %q of subscription %s",
			group, subscription),
			"check resource_group_name and subscription_id")
	case err != nil:
		err = fmt.Errorf("asking Resource Manager about the account: %w", err)
		if errors.Is(err, backends.ErrDenied) {
			err = fault.Hint(err, "used "+m.who.String()+"; without the right to list keys, set use_azuread_auth=true")
		}
	}
	return reply, err
}
