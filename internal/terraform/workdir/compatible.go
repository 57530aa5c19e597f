package workdir

import (
	"cmp"
	"fmt"
	"path"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// WithS3Route adds, to the error for a backend that tfout lacks, how to read the same object through the store's S3
// interface. It leaves the error of any other backend as it is. A setting that is not known appears in capitals.
func WithS3Route(err error, backend string, settings map[string]any, workspace string) error {
	setting := func(name, fallback string) string {
		text, _ := settings[name].(string)
		return cmp.Or(text, fallback)
	}
	region, key := setting("region", "REGION"), setting("key", "terraform.tfstate")
	if workspace == "default" {
		workspace = ""
	}

	var endpoint, pathStyle, keys string
	switch backend {
	case "oss":
		key = path.Join(setting("prefix", "env:"), workspace, key)
		endpoint, pathStyle, keys = "s3.oss-"+region+".aliyuncs.com", "false", "an Alibaba Cloud access key"
	case "cos":
		key = path.Join(setting("prefix", ""), workspace, key)
		endpoint, pathStyle, keys = "cos."+region+".myqcloud.com", "false", "a Tencent Cloud SecretId and SecretKey"
	case "oci":
		if workspace != "" {
			key = path.Join(setting("workspace_key_prefix", "tf-state-env"), workspace, key)
		}
		endpoint = setting("namespace", "NAMESPACE") + ".compat.objectstorage." + region + ".oraclecloud.com"
		pathStyle, keys = "true", "an OCI customer secret key"
	default:
		return err
	}

	return fault.WithAdvice(err, func(spell fault.Speller) string {
		return fmt.Sprintf("its store speaks S3: put %s in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and read "+
			"s3://%s/%s %s %s %s", keys, setting("bucket", "BUCKET"), key,
			spell(fault.BackendSetting("endpoint", "https://"+endpoint)), spell(fault.BackendSetting("region", region)),
			spell(fault.BackendSetting("use_path_style", pathStyle)))
	})
}

// knownSettings returns what can be told of the backend's settings without a driver.
func (d directory) knownSettings() map[string]any {
	if d.pointer != nil {
		return d.pointer.Config
	}

	settings := map[string]any{}
	if d.block != nil {
		for name, field := range d.block.Fields {
			value, _ := d.config.Value(field)
			settings[name] = hcleval.Shown(value)
		}
	}
	return settings
}
