"""Loading of slow imports and kernels while the browser opens, so that no click waits for them."""

import asyncio
import threading
from importlib import import_module

from starlette.requests import Request

from ganeum.neural.training import load_kernel
from ganeum.web.jobs import call_on_loop

PRELOADED_MODULES = ["sklearn.datasets"]


def start_preloading() -> asyncio.Event:
    """Start a background thread. Return an event that is set when its imports have finished."""
    loop, imports_finished = asyncio.get_running_loop(), asyncio.Event()

    def preload() -> None:
        try:
            for module_name in PRELOADED_MODULES:
                import_module(module_name)
        finally:
            call_on_loop(loop, imports_finished.set)
        load_kernel("classic", output_count=1)
        load_kernel("modern", output_count=2)

    threading.Thread(target=preload, daemon=True).start()
    return imports_finished


async def wait_for_imports(request: Request) -> None:
    """Delay all but the home page, because two threads that import one library can deadlock."""
    if request.url.path != "/" and not request.url.path.startswith("/static/"):
        await request.app.state.imports_finished.wait()
