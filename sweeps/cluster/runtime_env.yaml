# For a cluster that has Ray but not svmsle. From the top of a clone:
#   ray job submit --runtime-env sweeps/cluster/runtime_env.yaml -- \
#     python -m svmsle.run +experiment=movie +sweep=paper_table hydra.run.dir=paper_table
working_dir: .
# Installs the uploaded clone, and with it the dependencies, on each node.
pip: ["${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}"]
excludes: [.git, .venv, outputs, multirun, tests, docs]
