- name: Configure logging
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Load the network stack's outputs, once no apply is running
      tfout.state.load_terraform_vars:
        config: tfout.yml
        if_locked: wait
        timeout: 20m

    - name: Show where the logs go
      ansible.builtin.debug:
        msg: "{{ vpc_id }} keeps {{ settings.log_group }} for {{ settings.retention + 1 }} days at most"
