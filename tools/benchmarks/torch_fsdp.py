"""The GPT's step under PyTorch's FSDP, with a unit for each block."""

from functools import partial

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

from benchmarks import torch_models
from benchmarks.torch_steps import Bound, Update, follow_recipe
from benchmarks.workloads import Gpt


def make_sharded_update(gpt: Gpt, steps: int, tensors: torch_models.Weights) -> Update:
    mesh = init_device_mesh("cpu", (torch.distributed.get_world_size(),))

    def take(prefix: str) -> torch_models.Weights:
        names = [name for name in tensors if name.startswith(prefix)]
        return {name: torch.nn.Parameter(tensors.pop(name)) for name in names}

    blocks = torch.nn.ModuleList(
        Bound(partial(torch_models.gpt_block, gpt), take(f"h.{i}.")) for i in range(gpt.depth)
    )
    loss = partial(torch_models.gpt_loss, gpt, block=lambda _, __, i, x: blocks[i](i, x))
    whole = Bound(loss, take(""))
    whole.blocks = blocks
    for unit in (*blocks, whole):
        fully_shard(unit, mesh=mesh)
    return follow_recipe(gpt.recipe, steps, whole, list(whole.parameters()))
