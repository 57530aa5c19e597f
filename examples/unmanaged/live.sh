#!/bin/sh
# Stands in for a live inventory, such as amazon.aws.aws_ec2. Its host names must be those that tfout gives.
echo '{"live": {"hosts": ["web1", "web2", "db1", "made-by-hand"]}, "_meta": {"hostvars": {}}}'
