"""The processes that train together under `torchrun`. Without it there is just one."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta

import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor

from manille_env.devices import find_device

# The other ranks wait while rank 0 evaluates, which can outlast NCCL's default of ten minutes.
# A rank that dies does not leave them waiting, since torchrun then ends them all.
_TIMEOUT = timedelta(days=1)


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among the ranks, and the collective operations between them."""

    rank: int
    size: int
    device: str
    """The name that `BatchEnv` takes."""
    place: torch.device
    """Where tensors live."""

    @property
    def is_main(self) -> bool:
        """Only rank 0 evaluates, prints and writes files."""
        return self.rank == 0

    def all_sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            dist.all_reduce(values)
        return values

    def all_mean(self, values: Tensor) -> Tensor:
        return self.all_sum(values) / self.size if self.size > 1 else values

    def sum_numbers(self, *numbers: float) -> list[float]:
        """Each number, summed over the ranks."""
        if self.size == 1:
            return [float(number) for number in numbers]
        return self.all_sum(torch.tensor(numbers, dtype=torch.float64, device=self.place)).tolist()

    def barrier(self) -> None:
        if self.size > 1:
            dist.barrier()

    def broadcast(self, *tensors: Tensor) -> None:
        """Give every rank the values of rank 0."""
        for tensor in tensors if self.size > 1 else ():
            dist.broadcast(tensor, 0)

    def gather(self, tensors: dict[str, Tensor]) -> list[dict[str, Tensor]]:
        """Every rank's tensors, whatever their shapes. `all_gather_object` would use pickles."""
        if self.size == 1:
            return [tensors]
        content = safetensors.torch.save({name: t.contiguous() for name, t in tensors.items()})
        lengths = self.sum_numbers(*(len(content) * (self.rank == n) for n in range(self.size)))
        gathered = []
        for rank, length in enumerate(lengths):
            packet = bytearray(content if rank == self.rank else int(length))
            message = torch.frombuffer(packet, dtype=torch.uint8).to(self.place)
            dist.broadcast(message, rank)
            gathered.append(safetensors.torch.load(message.cpu().numpy().tobytes()))
        return gathered


@contextmanager
def join_group(device: str) -> Iterator[ProcessGroup]:
    """Join the processes that torchrun started, unless the caller has done so already."""
    joins = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not dist.is_initialized()
    device = device_of_rank(device, os.environ.get("LOCAL_RANK"))
    place = getattr(find_device(device), "place", torch.device("cpu"))
    on_gpu = place.type == "cuda"
    with torch.cuda.device(place) if on_gpu else nullcontext(), ExitStack() as stack:
        if joins:
            backend, device_id = ("nccl", place) if on_gpu else ("gloo", None)
            dist.init_process_group(backend, timeout=_TIMEOUT, device_id=device_id)
            stack.callback(dist.destroy_process_group)
        rank, size = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        yield ProcessGroup(rank, size, device, place)


def device_of_rank(device: str, local_rank: str | None) -> str:
    """Each rank of a machine gets its own GPU, counting up from the one that `device` names."""
    gpu = re.fullmatch(r"cuda(?::(\d+))?", device)
    if gpu is None or local_rank is None:
        return device
    return f"cuda:{int(gpu[1] or 0) + int(local_rank)}"
