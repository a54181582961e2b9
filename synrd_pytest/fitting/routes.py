"""Whether rows can travel to a Dask scheduler or worker without being read on the way."""

import ipaddress
import socket
from urllib.parse import urlsplit

import psutil

HOW_TO_USE_TLS = (
    "start the cluster with TLS, give its tls:// address, and name your certificates in "
    "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY"
)
_ENCRYPTED = ("tls://", "wss://")


def is_encrypted(address: str) -> bool:
    """Whether an address asks for TLS. A bare HOST:PORT does not."""
    return address.startswith(_ENCRYPTED)


def is_safe(address: str) -> bool:
    """Whether what is sent to an address is encrypted, or stays on this machine."""
    if is_encrypted(address):
        return True
    try:
        host = host_of(address)
        return host in hosts_here() or ipaddress.ip_address(host).is_loopback
    except ValueError:  # No name is looked up, since it could lead elsewhere the next time.
        return False


def host_of(address: str) -> str:
    """The host in an address, which may lack its scheme."""
    return urlsplit(address if "://" in address else f"//{address}").hostname or ""


def hosts_here() -> set[str]:
    """The names of this machine, and the addresses of its network interfaces."""
    interfaces = [each for found in psutil.net_if_addrs().values() for each in found]
    numbers = {e.address for e in interfaces if e.family in (socket.AF_INET, socket.AF_INET6)}
    return {"localhost", socket.gethostname().lower(), *numbers}


def refusal(study: str, receiver: str, address: str) -> str:
    """Why a study's rows are not sent to this scheduler or worker, and what to do."""
    return (
        f"the rows of {study} would travel unencrypted to the Dask {receiver} at {address}, "
        f"which is not on this machine; {HOW_TO_USE_TLS}"
    )
