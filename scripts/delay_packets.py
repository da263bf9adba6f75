#!/usr/bin/env python3
"""Route packets between the TUN devices wire1, wire2... after a delay, for scripts/local-network.

A packet goes to the wire that its address ends in. This needs no netem, which some kernels lack.
"""

import argparse
import contextlib
import fcntl
import os
import select
import struct
import subprocess
import time
from collections import deque

TUNSETIFF = 0x400454CA
IFF_TUN_WITHOUT_HEADER = 0x1001
# With few and large packets, and none dropped, the relay adds delay and little else.
MTU = 65000
QUEUED_PACKETS = 30_000
LAST_BYTE_OF_DESTINATION = 19


def make_wire(name: str) -> int:
    wire = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(wire, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN_WITHOUT_HEADER))
    sizes = ["mtu", str(MTU), "txqueuelen", str(QUEUED_PACKETS)]
    subprocess.run(["ip", "link", "set", name, *sizes], check=True)
    return wire


def relay(wires: dict[int, int], delay: float) -> None:
    in_flight: deque[tuple[float, int, bytes]] = deque()
    while True:
        patience = max(0.0, in_flight[0][0] - time.monotonic()) if in_flight else None
        for wire in select.select(wires.values(), [], [], patience)[0]:
            packet = os.read(wire, MTU)
            is_ipv4 = packet[0] >> 4 == 4
            if is_ipv4 and (target := wires.get(packet[LAST_BYTE_OF_DESTINATION])):
                in_flight.append((time.monotonic() + delay, target, packet))
        while in_flight and in_flight[0][0] <= time.monotonic():
            os.write(*in_flight.popleft()[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", type=int)
    parser.add_argument("microseconds", type=int)
    options = parser.parse_args()
    wires = {n: make_wire(f"wire{n}") for n in range(1, options.hosts + 1)}
    # Where ranks keep all cores busy, an ordinary process would wait milliseconds for its turn.
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    print("ready", flush=True)
    relay(wires, options.microseconds * 1e-6)


if __name__ == "__main__":
    main()
