# shellcheck shell=bash disable=SC2034
# All that differs between clusters. Edit this file, or a copy of it that VALUERANK_SITE names.

# Empty for the cluster's defaults.
account=
partition=

cores_per_node=8
# What jobs may use of a node: `sinfo -o '%c %m'` shows its cores and megabytes.
megabytes_per_node=24000

# Or (mpirun). `srun --mpi=list` shows what srun offers. Its --wait ends the other ranks when one
# has died, yet lets them all report the same exit status.
launcher=(srun --mpi=pmix --kill-on-bad-exit=0 --wait=60)

# All nodes must see these. $slurm is the folder of the job scripts.
program=${slurm:?}/../build/valuerank
scratch=${SCRATCH:-$HOME}/valuerank-checkpoints

# 3.9 or later. Only figure1.sbatch needs more: 3.10, h5py and matplotlib.
python=python3

# Runs at the start of each job. For example: module load gcc openmpi petsc hdf5
load_software() {
  export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
}

# How long before its time limit a job saves and requeues itself. SLURM may be a minute early.
warning_seconds=300
# The most work that a pre-emption or a failed node can cost.
checkpoint_seconds=600
# A job gives up after so many runs in a row without progress, or after requeueing itself so often.
# Pre-emptions do not count.
most_fruitless_runs=3
most_requeues=50
