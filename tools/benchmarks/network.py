"""Network namespaces that stand for hosts on one switch. They reach nothing else."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.environment import run

SUBNET = "192.0.2"
LINK = "eth0"


class Network:
    """Host K, from 1, is the namespace PREFIX + K, at the address SUBNET.K."""

    def __init__(self, prefix: str, count: int, folder: Path) -> None:
        self.hosts = [f"{prefix}{number}" for number in range(1, count + 1)]
        # What mpirun calls in place of ssh, with an address and a command.
        self._agent = folder / "enter-host"
        self._agent.write_text(
            f'#!/bin/sh\nhost={prefix}"${{1##*.}}"\nshift\n'
            'exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"\n'
        )
        self._agent.chmod(0o755)

    def mpirun(self, command: Sequence[str]) -> None:
        """Runs one process on each host, over TCP."""
        addresses = ",".join(f"{SUBNET}.{number + 1}" for number in range(len(self.hosts)))
        settings = {
            "plm_rsh_agent": str(self._agent),
            "plm_rsh_no_tree_spawn": "1",
            "oob_tcp_if_include": LINK,
            "btl_tcp_if_include": LINK,
            "pml": "ob1",
            "btl": "self,tcp",
        }
        words = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "--host", addresses]
        for name, value in settings.items():
            words += ["--mca", name, value]
        run(["ip", "netns", "exec", self.hosts[0], *words, "-n", str(len(self.hosts)), *command])

    def sent_bytes(self) -> list[int]:
        """Each host's interface counter, which includes headers."""
        links = (run(["ip", "-n", host, "-s", "-j", "link", "show", LINK]) for host in self.hosts)
        return [json.loads(link)[0]["stats64"]["tx"]["bytes"] for link in links]

    @contextmanager
    def slowed(self, bytes_per_second: float) -> Iterator[None]:
        """Limits what each host sends."""
        limit = ["rate", f"{bytes_per_second * 8:.0f}bit", "burst", "128kb", "limit", "16mb"]
        for host in self.hosts:
            run(["tc", "-n", host, "qdisc", "add", "dev", LINK, "root", "tbf", *limit])
        yield
        for host in self.hosts:
            run(["tc", "-n", host, "qdisc", "del", "dev", LINK, "root"])


@contextmanager
def make_network(count: int, folder: Path) -> Iterator[Network]:
    prefix = f"ingot-{os.getpid()}-"
    network = Network(prefix, count, folder)
    switch = f"{prefix}switch"
    with ExitStack() as cleanup:
        for name in [switch, *network.hosts]:
            run(["ip", "netns", "add", name])
            cleanup.callback(run, ["ip", "netns", "del", name])
        run(["ip", "-n", switch, "link", "add", "bridge0", "up", "type", "bridge"])
        for number, host in enumerate(network.hosts, start=1):
            port = f"port{number}"
            peer = ["peer", LINK, "netns", host]
            run(["ip", "-n", switch, "link", "add", port, "type", "veth", *peer])
            run(["ip", "-n", switch, "link", "set", port, "master", "bridge0", "up"])
            run(["ip", "-n", host, "address", "add", f"{SUBNET}.{number}/24", "dev", LINK])
            for link in ("lo", LINK):
                run(["ip", "-n", host, "link", "set", link, "up"])
        yield network
