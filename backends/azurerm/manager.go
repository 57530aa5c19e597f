package azurerm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// resourceManager makes the two calls that a reader needs, which do not justify linking the management SDK.
type resourceManager struct {
	config backends.Config
	client *http.Client
	who    identity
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
	token, err := sharedTokens{m.who, m.client}.GetToken(ctx,
		policy.TokenRequestOptions{Scopes: []string{m.who.cloud.managerAudience + "/.default"}})
	if err != nil {
		return accountReply{}, err
	}

	subscription, err := m.subscription(ctx)
	if err != nil {
		return accountReply{}, err
	}

	group := m.config.Text("resource_group_name")
	address := fmt.Sprintf(
		"%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s%s?api-version=2023-01-01",
		m.who.cloud.manager, url.PathEscape(subscription), url.PathEscape(group), m.config.Text("storage_account_name"),
		action)
	reply, err := connect.Once(ctx, connect.Key("azure account", m.who, address), func() (reply accountReply, err error) {
		caller := connect.Caller{Client: m.client, Header: connect.Bearer(token.Token)}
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
			err = fault.Hint(err, "used "+m.who.kind+"; without the right to list keys, set use_azuread_auth=true")
		}
	}
	return reply, err
}

func (m resourceManager) subscription(ctx context.Context) (string, error) {
	id := m.config.Text("subscription_id")
	if id == "" && m.who.kind == viaCLI {
		id = cliSubscription(ctx)
	}
	id = cmp.Or(id, m.config.Getenv("AZURE_SUBSCRIPTION_ID"))

	switch {
	case id != "":
		return id, nil
	case m.who.kind == viaCLI:
		return "", fault.Hint(fault.New(backends.ErrDenied, "`az account show` names no subscription"),
			"run `az login`, or set subscription_id")
	}
	return "", fault.Hint(fault.Usage("resource_group_name needs subscription_id"),
		"set ARM_SUBSCRIPTION_ID, or use_azuread_auth=true")
}

// cliSubscription is empty if the Azure CLI is absent, or nobody is signed in to it.
func cliSubscription(ctx context.Context) string {
	id, _ := connect.Once(ctx, "azure subscription", func() (string, error) {
		printed, err := exec.CommandContext(ctx, "az", "account", "show", "--output", "json").Output()
		if err != nil {
			return "", ctx.Err()
		}

		var account struct{ ID string }
		_ = json.Unmarshal(printed, &account)
		return account.ID, nil
	})
	return id
}
