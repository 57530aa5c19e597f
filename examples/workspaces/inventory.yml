all:
  vars:
    ansible_connection: local
  children:
    dev:
      hosts: {dev1: null}
      vars: {stage: dev}
    prod:
      hosts: {prod1: null, prod2: null}
      vars: {stage: prod}
