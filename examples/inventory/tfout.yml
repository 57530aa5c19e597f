#!/usr/bin/env -S tfout inventory --config
plugin: tfout.state.inventory
states:
  - net=network
  - app=app
hosts:
  - output: net.bastion_ip
    group: bastions
  - output: app.nodes
group_by: [role]
