# What site.yml needs from the network stack. Every read checks it, and so does each pull request.
source: network
backend_config: prod.tfbackend
expect:
  vpc_id: string
  settings: object({log_group=string, retention=number})
