version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: {interval: weekly}
    groups:
      modules: {patterns: ["*"]}
    # docs/performance.md says why the first two are held. The third must parse as Terraform's own does.
    ignore:
      - dependency-name: github.com/Azure/azure-sdk-for-go/sdk/storage/azblob
      - dependency-name: github.com/aws/aws-sdk-go-v2/service/kms
      - dependency-name: github.com/hashicorp/hcl
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
