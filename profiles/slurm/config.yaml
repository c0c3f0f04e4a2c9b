# Submits the jobs to SLURM. docs/clusters.md has the measurements behind these requests.
executor: slurm
jobs: 50
retries: 2
latency-wait: 60  # A shared file system can be slow to show a finished job's files.

# Otherwise a shell expands the $ in a setting before the job sees it.
slurm-pass-command-as-script: true
# sacct needs accounting, and the executor overlooks its "CANCELLED by" and waits for ever.
slurm-status-command: squeue
# The executor then asks squeue only if SLURM remembers a job for longer than its longest pause.
slurm-init-seconds-before-status-checks: 60

resources:
  conversions: 1  # One model at a time, since they are converted on the submitting host.

# Without an entry here, a rule that takes its threads from the cores counts those of its node.
set-threads:
  spyc_teach: 4
  spyc_scan: 4
  spyc_search: 4
  spyc_teach_again: 4
  spyc_search_again: 4
  locate_search: 4

# Memory is in MB and runtime in minutes. Both grow with each attempt.
default-resources: &light
  mem_mb: (1500 + 500 * threads) * attempt
  runtime: 15 * attempt

set-resources:
  prepare_model: &converting
    conversions: 1
  locate_model: *converting
  spyc_teach: &vision
    mem_mb: (3000 + 500 * threads) * attempt
    runtime: 60 * attempt
  spyc_scan: *vision
  spyc_search: &searching
    <<: *vision
    runtime: 120 * attempt
  spyc_teach_again: *vision
  spyc_search_again: *searching
  locate_search: *vision
  # Named, so that they keep their requests when --default-resources gives an account.
  spyc_scenes: *light
  spyc_features: *light
  spyc_fit: *light
  spyc_predict: *light
  spyc_calibrate: *light
  spyc_hold_out: *light
  spyc_compare: *light
  spyc_gather: *light
  spyc_previews: *light
  spyc_review_page: *light
  locate_previews: *light
  spyc_report: *light
  creatures_features: *light
  creatures_fit: *light
  creatures_predict: *light
  creatures_sheet: *light
  creatures_compare: *light
  creatures_score_models: *light
  creatures_report: *light
