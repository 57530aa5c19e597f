# AWS CodeBuild. The image has tofu and tfout; the region and the credentials are the build's own.
version: 0.2
env:
  shell: bash
  exported-variables: [TF_OUT_SUMMARY]
phases:
  build:
    commands:
      - tofu -chdir=network init -backend-config=../prod.tfbackend
      - tofu -chdir=network apply -auto-approve
      - tofu -chdir=app init -backend-config=../prod.tfbackend
      - tfout exec --prefix TF_VAR_ network -- tofu -chdir=app apply -auto-approve
  post_build:
    commands:
      - eval "$(tfout env app --backend-config prod.tfbackend)"
      - echo "$TF_OUT_SUMMARY"
