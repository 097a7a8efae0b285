"""Hosts in network namespaces of their own, joined by a bridge that is in another.

Nothing is added to this machine's own network, and no host has a route out. A namespace has no name, and
goes when the rig ends its processes.
"""

import os
import subprocess

import pytest

from cluster_rig import PATIENCE, Place, tool, until


def _namespace(rig, name):
    """The words that run a command in a new namespace, and the process that holds it open."""
    holder = rig.start(name, "unshare", "--net", "sh", "-c", "echo made; exec sleep 3600")
    holder.says("made")
    return ("nsenter", f"--net=/proc/{holder.popen.pid}/ns/net"), holder.popen.pid


def _do(prefix, *words, script):
    done = subprocess.run([*prefix, *words], input=script, text=True, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr


def _ip(prefix, *commands):
    _do(prefix, tool("ip"), "-batch", "-", script="\n".join(commands))


class Network:
    def __init__(self, rig):
        if subprocess.run([tool("unshare"), "--net", "true"], capture_output=True).returncode:
            pytest.skip("needs the right to make network namespaces")
        self.rig, self.links = rig, {}
        self.switch, _ = _namespace(rig, "switch")
        _ip(self.switch, "link add lan type bridge", "link set lan up")

    def host(self, name):
        prefix, pid = _namespace(self.rig, f"{name}-host")
        number = len(self.links) + 1
        place, link = Place(f"10.0.0.{number}", prefix), f"link{number}"
        self.links[place] = link
        _ip(
            self.switch,
            f"link add {link} type veth peer name eth0 netns {pid}",
            f"link set {link} master lan up",
        )
        _ip(prefix, f"address add {place.ip}/24 dev eth0", "link set eth0 up", "link set lo up")
        return place

    def _filter(self, place, rule):
        """Apply one rule to the packets that reach a host from others, in place of any earlier one."""
        rule = rule and f"iifname eth0 {rule}"
        chain = f"chain arriving {{ type filter hook input priority 0; {rule}\n }}"
        _do(place.prefix, tool("nft"), "-f", "-", script=f"flush ruleset\ntable ip faults {{ {chain}\n }}\n")

    def cut(self, place, *others):
        """Cut a host off from `others`, or from all. Packets vanish, so that nobody is told."""
        sources = f"ip saddr {{ {', '.join(other.ip for other in others)} }}" if others else ""
        self._filter(place, f"{sources} drop")

    def lose(self, place, percent):
        self._filter(place, f"numgen random mod 100 < {percent} counter drop")

    def lost_packets(self, place):
        words = [*place.prefix, tool("nft"), "list", "ruleset"]
        return int(subprocess.check_output(words, text=True).split("counter packets")[1].split()[0])

    def mend(self, place):
        self._filter(place, "")

    def delay(self, place, milliseconds, jitter):
        """Delay a host's link both ways. Not every kernel has netem, so it passes through VDE's filter."""
        link = self.links[place]
        near, far, bridge = f"{link}-near", f"{link}-far", f"{link}-bridge"
        _ip(
            self.switch,
            *(f"tuntap add {tap} mode tap" for tap in (near, far)),
            f"link add {bridge} type bridge",
            f"link set {bridge} up",
            f"link set {link} master {bridge}",
            f"link set {near} master {bridge} up",
            f"link set {far} master lan up",
        )
        hub = self.rig.folder / f"{link}.hub"
        attended = [
            *self.switch,
            "sh",
            "-c",
            'sleep 3600 | "$@"',
            "sh",
        ]  # Both stop at the end of their input.
        self.rig.start("hub", *attended, tool("vde_switch"), "--hub", "--tap", near, "--sock", hub)
        until(lambda: os.path.lexists(hub / "ctl"), "the hub")
        wire = ["-v", f"{hub}:tap://{far}", "-d", f"{milliseconds}+{jitter}"]
        self.rig.start("wire", *attended, tool("wirefilter"), *wire)
