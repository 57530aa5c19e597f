- hosts: all
  gather_facts: false
  pre_tasks:
    - name: Load each host's own workspace, with one read for each
      tfout.state.load_terraform_vars:
        source: terraform
        workspace: "{{ stage }}"
      tags: always
  tasks:
    - name: Use the outputs
      ansible.builtin.debug:
        msg: "{{ inventory_hostname }} calls {{ api_url }} with {{ replicas }} replicas"
