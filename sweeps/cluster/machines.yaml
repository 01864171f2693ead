# A Ray cluster on machines that you can reach by SSH: ray up sweeps/cluster/machines.yaml
# Each needs Python 3.11 to 3.13, in the same version. svmsle arrives with each job.
cluster_name: svmsle
provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS_1, WORKER_ADDRESS_2]
auth:
  ssh_user: YOUR_USER
min_workers: 2
max_workers: 2
# Ray requires the same secret on every node and on the machine that submits jobs.
file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token
setup_commands:
  - python3 -m venv ~/ray-env && ~/ray-env/bin/pip install 'ray[default]>=2.61'
  - grep -q ray-env ~/.bashrc || echo 'export PATH=~/ray-env/bin:$PATH' >> ~/.bashrc
head_start_ray_commands:
  - ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
