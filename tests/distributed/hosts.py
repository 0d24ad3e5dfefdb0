"""Two hosts on one machine: network namespaces with a cable between them."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

ADDRESSES = ("10.211.0.1", "10.211.0.2")
# It stands in for ssh. Open MPI takes two hosts with one name for the same.
AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec {prefix}${{host##*.}} unshare --uts sh -c "hostname host${{host##*.}}; $*"
"""


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, text=True).stdout


@contextmanager
def two_hosts(folder):
    """The start of a command that runs a rank on each, and a count of the bytes that one has sent.

    Both are None where namespaces cannot be made."""
    prefix = f"wick{os.getpid()}-"
    names = [prefix + "1", prefix + "2"]
    with ExitStack() as made:
        try:
            for name in names:
                ip("netns", "add", name)
                made.callback(ip, "netns", "delete", name)
            ip(
                "-n",
                names[0],
                "link",
                "add",
                "cable",
                "type",
                "veth",
                "peer",
                "cable",
                "netns",
                names[1],
            )
            for name, address in zip(names, ADDRESSES, strict=True):
                ip("-n", name, "address", "add", address + "/24", "dev", "cable")
                for device in ("cable", "lo"):
                    ip("-n", name, "link", "set", device, "up")
            ip("netns", "exec", names[0], "unshare", "--uts", "true")
        except (OSError, subprocess.CalledProcessError):
            yield None, None
            return
        agent = folder / "agent"
        agent.write_text(AGENT.format(prefix=prefix))
        agent.chmod(0o755)
        sent = ("netns", "exec", names[1], "cat", "/sys/class/net/cable/statistics/tx_bytes")
        yield (
            [
                *("ip", "netns", "exec", names[0], "mpirun", "--host", ",".join(ADDRESSES)),
                *("--bind-to", "none", "--mca", "plm_rsh_agent", agent, "--mca", "btl", "tcp,self"),
            ],
            lambda: int(ip(*sent)),
        )
