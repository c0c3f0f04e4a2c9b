# Applied to every run, and it wins over --profile: no cores or resources belong here.
rerun-incomplete: true
scheduler: greedy
