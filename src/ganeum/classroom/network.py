"""This machine's IPv4 addresses, read from its network interfaces without sending a packet."""

import socket
from ipaddress import IPv4Address

import psutil

ALL_INTERFACES = "0.0.0.0"
# Interfaces of virtual machines, containers and tunnels, which students can seldom reach.
VIRTUAL_INTERFACE_PREFIXES = (
    "br-",
    "docker",
    "tun",
    "utun",
    "vbox",
    "veth",
    "virbr",
    "virtual",
    "vmnet",
    "vmware",
)


def list_local_addresses() -> list[str]:
    """Return the non-loopback addresses of active interfaces, virtual and link-local ones last."""
    active_names = {name for name, status in psutil.net_if_stats().items() if status.isup}
    ranked_addresses = sorted(
        (name.lower().startswith(VIRTUAL_INTERFACE_PREFIXES), address.is_link_local, str(address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active_names and entry.family == socket.AF_INET
        if not (address := IPv4Address(entry.address)).is_loopback
    )
    return [address for *_rank, address in ranked_addresses]
