package terragrunt

import (
	"cmp"
	"maps"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// role is the AWS role that Terragrunt assumes before it starts Terraform.
type role struct{ arn, sessionName, seconds, webToken string }

// findRole takes each value from the environment, and else from the files.
func (u *unit) findRole() (found role, err error) {
	find := func(attribute string, variables option, read func(part) (string, error)) string {
		if text := variables.value(u.query.Env); text != "" {
			return text
		}

		c, loadErr := u.ownConfig()
		if loadErr != nil {
			err = loadErr
			return ""
		}
		text, textErr := c.strongestText(read, attribute)
		err = cmp.Or(err, textErr)
		return text
	}

	found.arn = find("iam_role", roleOption, part.text)
	if found.arn != "" {
		found.sessionName = find("iam_assume_role_session_name", roleSessionOption, part.text)
		found.seconds = find("iam_assume_role_duration", roleDurationOption, part.text)
		found.webToken = find("iam_web_identity_token", roleTokenOption, part.secretText)
	}
	return found, err
}

// apart returns a second evaluation of the unit, for its role. The role's own name may hold get_aws_account_id(),
// which there means the account that assumes it.
func (u *unit) apart() *unit {
	other := u.newUnit(u.dir)
	other.ignoresRole = true
	return other
}

func (u *unit) mayAssumeRole() bool {
	assumed, err := u.apart().findRole()
	return err != nil || assumed.arn != ""
}

func (u *unit) accountID([]string) (string, error) {
	var assumed role
	var err error
	if !u.ignoresRole {
		assumed, err = u.apart().findRole()
	}
	if err != nil {
		return "", unknownError{err}
	}

	// A role's account is in its name: arn:PARTITION:iam::ACCOUNT:role/NAME.
	if fields := strings.Split(assumed.arn, ":"); len(fields) > 5 {
		return fields[4], nil
	}
	account, err := u.run.accounts.get("", func() (string, error) { return u.run.AccountID(u.ctx, u.query.Env) })
	if err != nil {
		return "", unknownError{err}
	}
	return account, nil
}

// withRole adds the role to an s3 backend. Terragrunt hands it over as keys in the environment, which a backend's
// own keys or profile beat.
func (u *unit) withRole(found workdir.Found) (workdir.Found, error) {
	settings := found.Source.Settings
	if u.run.LocatesOnly || found.Source.Backend != "s3" || hasOwnAWSIdentity(settings) {
		return found, nil
	}

	assumed, err := u.apart().findRole()
	switch {
	case err != nil:
		return workdir.Found{}, cannotCompute("the unit's iam_role", err, "give the role in TG_IAM_ASSUME_ROLE")
	case assumed.arn == "":
		return found, nil
	}

	name, value := assumed.setting()
	found.Source.Settings = maps.Clone(settings)
	found.Source.Settings[name] = value
	return found, nil
}

func (r role) setting() (name string, value map[string]any) {
	value = map[string]any{"role_arn": r.arn, "session_name": r.sessionName}
	if r.seconds != "" {
		value["duration"] = r.seconds + "s"
	}

	switch {
	case r.webToken == "":
		return "iam_role", value
	case fileio.Exists(r.webToken):
		value["web_identity_token_file"] = fileio.Absolute(r.webToken)
	default:
		value["web_identity_token"] = r.webToken
	}
	return "assume_role_with_web_identity", value
}
