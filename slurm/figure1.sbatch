#!/usr/bin/env bash
# The paper's experiment, a seed per task. The last to finish draws FOLDER/figure1.png.
#   slurm/submit slurm/figure1.sbatch FOLDER [OPTIONS OF scripts/figure1.py]
#SBATCH --job-name=figure1 --output=%x-%A_%a.log --time=30:00 --array=1-20 --ntasks=1
#SBATCH --requeue --open-mode=append --signal=B:USR1@300

# shellcheck source=slurm/job.sh
source "${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}/job.sh" || exit

[[ ${1:--} != -* ]] || refuse "the arguments are FOLDER [OPTIONS OF scripts/figure1.py]"
folder=$1 seed=$SLURM_ARRAY_TASK_ID
shift
mkdir -p "$folder/runs"
progress() { find "$folder/runs" -name "seed-$seed-*.h5" | wc -l; }

begin abandon
prepare_launch 1
attempt "$python" "$slurm/../scripts/figure1.py" --only-seed "$seed" --jobs 1 \
  --program "$(command -v "$program")" --launcher "${launch[*]@Q}" \
  --keep-runs "$folder/runs" --traces "$folder/figure1.h5" --figure "$folder/figure1.png" "$@"
