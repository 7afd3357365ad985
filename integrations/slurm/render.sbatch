#!/bin/bash
#SBATCH --job-name=cavok
#SBATCH --cpus-per-task=8
#SBATCH --mem=4G
#SBATCH --requeue
#
# job=$(sbatch --parsable --array=1-16 render.sbatch scene.json out)
# sbatch --dependency="afterany:$job" --wrap 'cavok merge out'
#
# To run some tasks again, name the original count: sbatch --array=3,7 --export=ALL,SHARDS=16 ...
set -euo pipefail

scene=$1 output=$2
shift 2
# Mesa and cavok would otherwise start a thread for every core of the node.
export LP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} RAYON_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
exec "${CAVOK:-cavok}" render "$scene" -o "$output/" --resume \
    --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_MAX}" "$@"
