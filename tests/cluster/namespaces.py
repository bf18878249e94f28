"""A cluster whose machines have networks of their own, and lose a worker: ``make namespaces``.

The make target starts this script in new user, network, mount and process namespaces. So the
bridge and the addresses below exist only inside them, and every process ends with the script.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client

PCFGRS = [sys.executable, "-m", "pcfgrs"]
HOSTS = {"scheduler": "10.0.0.2", "first": "10.0.0.3", "second": "10.0.0.4"}
SCHEDULER = f"tcp://{HOSTS['scheduler']}:8786"
TREES, MIN_COUNT = 400_000, 400
TASKS_BEFORE_THE_KILL = 6


def run(line):
    subprocess.run(line.split(), check=True)


def make_network():
    """A bridge, at which the client is 10.0.0.1, with a cable to each host's namespace."""
    # `ip netns` keeps its names under /run.
    run("mount -t tmpfs none /run")
    run("ip link set lo up")
    run("ip link add name switch type bridge")
    run("ip address add 10.0.0.1/24 dev switch")
    run("ip link set switch up")
    for host, address in HOSTS.items():
        run(f"ip netns add {host}")
        run(f"ip link add name to-{host} type veth peer name cable netns {host}")
        run(f"ip link set to-{host} master switch up")
        run(f"ip -n {host} address add {address}/24 dev cable")
        run(f"ip -n {host} link set cable up")
        run(f"ip -n {host} link set lo up")


def start(host, role, folder, *options):
    command = ["ip", "netns", "exec", host, sys.executable, "-m", f"distributed.cli.dask_{role}"]
    where = ["--host", HOSTS[host], "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with open(folder / f"{host}.log", "w") as log:
        return subprocess.Popen([*command, *options, *where], stderr=log, cwd=folder)


def tasks_done(dask_worker):
    return dask_worker.state.executed_count


def main(folder):
    make_network()
    trees = folder / "trees.mrg"
    sampling = ["sample", "-g", "english-fast", "--trees", "-n", str(TREES), "-o", trees]
    subprocess.run([*PCFGRS, *sampling], check=True)
    search = [*PCFGRS, "fragments", trees, "--all", "--min-count", str(MIN_COUNT), "-o"]
    subprocess.run([*search, folder / "here.tsv"], check=True)

    start("scheduler", "scheduler", folder)
    # Without a nanny, a worker that is killed stays dead.
    options = SCHEDULER, "--nthreads", "1", "--no-nanny"
    victim, _ = (start(host, "worker", folder, *options) for host in ("first", "second"))
    with Client(SCHEDULER, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        job = subprocess.Popen([*search, folder / "there.tsv", "--scheduler", SCHEDULER])
        while min(client.run(tasks_done).values()) < TASKS_BEFORE_THE_KILL:
            assert job.poll() is None, "the job ended before a worker could be killed"
            time.sleep(0.05)
        victim.kill()
        victim.wait()
        assert job.wait() == 0
        (survivor,) = client.run(tasks_done).values()
    assert survivor > 2 * TASKS_BEFORE_THE_KILL, "the kill came too late to show anything"
    here, there = ((folder / name).read_bytes() for name in ("here.tsv", "there.tsv"))
    assert here and here == there, "the cluster's lines differ"
    print(
        f"the same {len(here.splitlines()):,} lines; one worker was killed after "
        f"{TASKS_BEFORE_THE_KILL} tasks, and the other ran {survivor}"
    )


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("this script changes the network that it runs in; start it with `make namespaces`")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
