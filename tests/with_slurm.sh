#!/usr/bin/env bash
# Run a command beside a real SLURM of one node: with_slurm.sh COMMAND…
#
# Both get namespaces of their own, in which loopback is the only network. SLURM's files are seen
# by nothing else, and its processes end with the command. The node sees an empty $SUBMITTER_ONLY.
set -euo pipefail

refuse() {
    echo "Error: $1" >&2
    exit 1
}

if ((BASHPID != 1)); then
    for file in "${SLURM_CONF:-}" /etc/slurm{,-llnl}/slurm.conf /run/slurm/conf/slurm.conf; do
        [[ ! -e $file ]] || refuse "$file configures a cluster. Run this on a machine without one."
    done
    ((EUID == 0)) || refuse "SLURM's daemons need root. Use a container or a virtual machine."
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program >/dev/null ||
            refuse "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2"
    done
    exec unshare --net --mount --uts --pid --mount-proc --kill-child bash "$0" "$@"
fi

trap exit INT TERM # A namespace's first process ignores them otherwise.
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, the C library tells SLURM that IPv4 is off.
hostname localhost
# Job steps lose SLURM_CONF, so the configuration must be in its usual place.
mount -t tmpfs slurm /etc/slurm
mount -t tmpfs -o mode=755 slurm /run
export SUBMITTER_ONLY=/run/submitter
mkdir /run/{munge,slurm} $SUBMITTER_ONLY

cat >/etc/slurm/slurm.conf <<END
ClusterName=hideseek-test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
# The node claims to be larger than this machine, so that the profile's requests fit as they are.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=32000
PartitionName=test Nodes=localhost Default=YES
END

mungekey --create --keyfile /run/munge/key
munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld -D >/run/slurm/log 2>&1 &
unshare --mount sh -c "mount -t tmpfs empty $SUBMITTER_ONLY && exec slurmd -D" >>/run/slurm/log 2>&1 &
timeout 60 sh -c 'until sinfo --noheader --states idle --responding --Node | grep -q .; do sleep 0.2; done' ||
    refuse "SLURM did not start: $(cat /run/slurm/log)"

"$@" &
wait $!
