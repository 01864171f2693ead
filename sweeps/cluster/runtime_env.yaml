# For a cluster that has Ray but not svmsle. Its dashboard, which takes jobs, listens on the head's loopback only.
# Keep a tunnel open with `ray dashboard sweeps/cluster/machines.yaml`. Then, from the top of a clone:
#   ray job submit --address http://127.0.0.1:8265 --runtime-env sweeps/cluster/runtime_env.yaml -- \
#     python -m svmsle.run +experiment=movie +sweep=paper_table hydra.run.dir=paper_table
working_dir: .
# Installs the uploaded clone, and with it the dependencies, on each node.
pip: ["${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}"]
excludes: [.git, .venv, outputs, multirun, tests, docs]
