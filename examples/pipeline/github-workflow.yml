# GitHub Actions. The runner has tofu, tfout, Ansible, AWS_REGION and AWS credentials.
name: deploy
on: [pull_request, workflow_dispatch]
jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: tofu -chdir=network init -backend-config=../prod.tfbackend
      - run: tofu -chdir=network plan -out=plan.out
      # This fails if the change would break site.yml.
      - run: tofu -chdir=network show -json plan.out | tfout check --plan -
  apply:
    if: github.event_name == 'workflow_dispatch'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: tofu -chdir=network init -backend-config=../prod.tfbackend
      - run: tofu -chdir=network apply -auto-approve
      - run: tofu -chdir=app init -backend-config=../prod.tfbackend
      - run: tfout exec --prefix TF_VAR_ network -- tofu -chdir=app apply -auto-approve
  configure:
    needs: apply
    runs-on: self-hosted
    steps:
      # A fresh checkout is enough: this job needs no tofu and no init.
      - uses: actions/checkout@v4
      - run: tfout env app --backend-config prod.tfbackend --format github >> "$GITHUB_ENV"
      - run: echo "$TF_OUT_SUMMARY"
      - run: tfout install && ansible-playbook site.yml
