version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: {interval: weekly}
    groups:
      modules: {patterns: ["*"]}
    # go.mod says why each is held.
    ignore:
      - dependency-name: github.com/Azure/azure-sdk-for-go/sdk/storage/azblob
      - dependency-name: github.com/aws/aws-sdk-go-v2/service/dynamodb
      - dependency-name: github.com/aws/aws-sdk-go-v2/service/kms
      - dependency-name: github.com/hashicorp/hcl
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
