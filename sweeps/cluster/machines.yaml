# A Ray cluster on machines that you can reach by SSH: ray up sweeps/cluster/machines.yaml
# Each needs Python 3.11 to 3.13, in exactly the same version. svmsle arrives with each job.
# `ray up` copies this machine's token, ~/.ray/auth_token, to every node, and makes one if there is none.
cluster_name: svmsle
provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS_1, WORKER_ADDRESS_2]
auth:
  ssh_user: YOUR_USER
min_workers: 2
max_workers: 2
setup_commands:
  # Put the version that `ray --version` shows on this machine. Ray refuses a node or a run with any other.
  - python3 -m venv ~/ray-env && ~/ray-env/bin/pip install 'ray[default]==2.61.0'
  - grep -q ray-env ~/.bashrc || echo 'export PATH=~/ray-env/bin:$PATH' >> ~/.bashrc
# `ray stop` lets `ray up` run again. It ends every Ray that this user has on the machine.
# Without the variable, Ray still sends one report, to say that reporting is off.
head_start_ray_commands:
  - ray stop
  - RAY_USAGE_STATS_REPORT_URL=disabled ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - RAY_USAGE_STATS_REPORT_URL=disabled ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
