"""`ganeum.cluster`: a validated connection to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from joblib import parallel_config

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

CONNECT_TIMEOUT_SECONDS = 3
FIRST_WORKER_TIMEOUT_SECONDS = 10


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Run the evaluations and sweeps inside a `with` block on the Dask scheduler at `address`.

    The table is sent to the scheduler and its workers, so use only a cluster that you trust.
    """
    with _connect_client(address) as client:
        _validate_workers(client)
        with parallel_config("dask", client=client):
            yield


def _connect_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        message = _(
            "A cluster needs Dask. Install ganeum with its dask extra; in a clone, that is: "
            'pip install ".[dask]"'
        )
        raise UserError(message) from error
    try:
        return Client(str(address), timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        message = _(
            'No Dask scheduler answers at "{address}". Give the address that `dask scheduler` '
            "prints, such as tcp://127.0.0.1:8786."
        )
        raise UserError(message.format(address=address)) from error


def _validate_workers(client: Any) -> None:
    """Require a worker, and this version of ganeum on all: another could give another result."""
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
    except TimeoutError as error:
        message = _("The cluster has no workers. Start one with: dask worker {address}")
        raise UserError(message.format(address=client.scheduler.address)) from error
    local_version = version("ganeum")
    for worker_address, worker_version in client.run(version, "ganeum", on_error="return").items():
        if worker_version != local_version:
            message = _("The worker at {worker} lacks ganeum {version}. Install it there too.")
            raise UserError(message.format(worker=worker_address, version=local_version))
