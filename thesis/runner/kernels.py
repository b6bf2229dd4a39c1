"""A Jupyter kernel that runs one notebook after another, since importing the libraries takes as long as most."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from queue import Empty
from typing import Any

import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop, run_sync
from nbclient.exceptions import DeadKernelError


class _Client(AsyncKernelClient):
    """Asynchronous, since only then does papermill notice that a kernel has died."""

    def start_channels(self, *_: bool, **__: bool) -> None:
        """Only those for requests and for output: each holds files open."""
        super().start_channels(shell=True, iopub=True, stdin=False, hb=False, control=False)


class Kernel(KernelManager):
    """A kernel of this very interpreter, whichever kernels the user has installed.

    Papermill opens a client for each notebook, and leaves it open if the kernel is not its own. This closes them.
    """

    def __init__(self) -> None:
        super().__init__(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_factory=_Client,
            context=zmq.Context.instance(),  # a context of its own would hold five more files open
        )
        self._clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(context=zmq.asyncio.Context.shadow(self.context), **options))
        return self._clients[-1]

    def run(self, code: str) -> None:
        """Run code outside the notebook that has just ended, through its client."""
        client = self._clients[-1]
        request = client.execute(code, silent=True)
        while self.is_alive():
            with suppress(Empty):
                reply = run_sync(client.get_shell_msg)(timeout=1)
                if reply["parent_header"]["msg_id"] != request:
                    continue
                if reply["content"]["status"] != "ok":
                    raise RuntimeError(f"{reply['content'].get('ename')}: {reply['content'].get('evalue')}")
                return
        raise DeadKernelError("Kernel died")

    def forget_notebook(self) -> None:
        """Clear its variables, and close its client."""
        self.run("get_ipython().reset()")
        self.close_clients()

    def kill(self) -> None:
        """End the kernel and its workers at once, from any thread."""
        if self.provisioner:
            with suppress(OSError):  # they have ended already
                run_sync(self.provisioner.kill)()

    def close_clients(self) -> None:
        while self._clients:
            self._clients.pop().stop_channels()


@contextmanager
def started(environment: Mapping[str, str]) -> Iterator[Kernel]:
    """A running kernel. Use it in a thread of its own, since the thread's event loop is closed with it."""
    with closing(ensure_event_loop()):
        kernel = Kernel()
        arguments = ["--log-level=CRITICAL", "--HistoryManager.enabled=False"]
        kernel.start_kernel(extra_arguments=arguments, env={**os.environ, **environment})
        try:
            yield kernel
        except BaseException:
            kernel.kill()  # if it has died, its workers have not
            raise
        finally:
            kernel.close_clients()
            kernel.shutdown_kernel()
