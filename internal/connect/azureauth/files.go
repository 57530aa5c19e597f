package azureauth

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fileio"
)

// This file reads the settings that may be given as files.

func (who *Identity) readFiles(config backends.Config) (err error) {
	who.client, err = valueOrFile(config, "client_id", config.Text("client_id_file_path"))
	if err != nil {
		return err
	}

	who.secret, err = valueOrFile(config, "client_secret", config.Text("client_secret_file_path"))
	if err != nil {
		return err
	}

	tokenFile := config.Text("oidc_token_file_path")
	if config.Bool("use_aks_workload_identity") {
		for variable, field := range map[string]*string{"AZURE_CLIENT_ID": &who.client, "AZURE_TENANT_ID": &who.tenant} {
			if value := config.Getenv(variable); value != "" && *field != "" && value != *field {
				return fmt.Errorf("%s, which the AKS workload identity uses, contradicts the backend's settings", variable)
			}
			*field = cmp.Or(*field, config.Getenv(variable))
		}
	}

	if config.Bool("use_aks_workload_identity") || config.Bool("use_oidc") {
		if !config.Has("oidc_token") {
			who.tokenIsPods = tokenFile == "" && !config.Bool("use_aks_workload_identity")
			tokenFile = cmp.Or(tokenFile, config.Getenv(federatedFileVariable))
		}
		who.token, err = valueOrFile(config, "oidc_token", tokenFile)
		if err != nil {
			return err
		}
	}

	certificate, err := base64.StdEncoding.DecodeString(config.Text("client_certificate"))
	if err != nil {
		return fmt.Errorf("client_certificate is not base64: %w", err)
	}

	if path := config.Text("client_certificate_path"); path != "" && len(certificate) == 0 {
		certificate, err = fileio.ReadBytes(config.Path(path))
		if err != nil {
			return fmt.Errorf("client_certificate_path: %w", err)
		}
	}
	who.certificate = string(certificate)
	return nil
}

func valueOrFile(config backends.Config, name, path string) (string, error) {
	value := strings.TrimSpace(config.Text(name))
	if path == "" {
		return value, nil
	}

	content, err := fileio.ReadText(config.Path(path))
	if err != nil {
		return "", fmt.Errorf("reading %s from %w", name, err)
	}

	stored := strings.TrimSpace(string(content))
	switch {
	case stored == "":
		return "", fmt.Errorf("%s, which should hold %s, is empty", path, name)
	case value != "" && value != stored:
		return "", fmt.Errorf("%s differs from what %s holds; set only one", name, path)
	}
	return stored, nil
}
