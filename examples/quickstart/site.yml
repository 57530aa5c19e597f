- hosts: localhost
  gather_facts: false
  pre_tasks:
    - name: Load the outputs
      tfout.state.load_terraform_vars:
        source: .
  tasks:
    - name: Use them
      ansible.builtin.debug:
        msg: "{{ db.host }}:{{ db.port }} is in {{ vpc_id }}"
