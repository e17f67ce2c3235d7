"""Linear layers with weights laid out once for oneDNN, which multiplies a few rows much faster than BLAS does."""

import platform

import torch
from torch import Tensor, nn

TYPICAL_ROWS = 16


class PackedLinear(nn.Module):
    """For sampling only: it has no gradient and no state to save."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_ROWS)
        self.bias = None if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return outputs


def plain_blocks(network: nn.Module) -> list[nn.Module]:
    """Those whose linear layers can be replaced. Recurrent and expert blocks read their layers' weights directly."""
    return [module for module in network.modules() if type(module).__name__.endswith(("Attention", "MLP"))]


def pack_linear_layers(network: nn.Module) -> None:
    if platform.machine().lower() not in ("x86_64", "amd64") or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    for block in [network, *plain_blocks(network)]:
        for name, child in list(block.named_children()):
            if type(child) is nn.Linear and child.weight.dtype == torch.float32:
                setattr(block, name, PackedLinear(child))
