"""What the join networks share: layers that run along an edge and pad nothing, and a contrastive loss."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional


def convolution(
    before: int, after: int, size: tuple[int, int], stride: tuple[int, int] = (1, 1), dilation: int = 1
) -> nn.Sequential:
    weights = nn.Conv2d(before, after, size, stride, dilation=(1, dilation), bias=False)
    return nn.Sequential(weights, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def along_edge(before: int, after: int, width: int, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """For inputs of (edges, channels, 1, samples)."""
    return convolution(before, after, (1, width), (1, stride), dilation)


class Residual(nn.Module):
    """It loses `dilation` samples at each end."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.body = nn.Sequential(
            along_edge(width, width, 3, dilation=dilation), nn.Conv2d(width, width, 1, bias=False)
        )

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.body(hidden) + hidden[..., self.dilation : -self.dilation]


class _LogSumExp(torch.autograd.Function):
    """Along rows, keeping the softmax for the gradient: several times faster than `torch.logsumexp`."""

    @staticmethod
    def forward(ctx: Any, logits: torch.Tensor) -> torch.Tensor:
        shares = logits.softmax(dim=1)
        ctx.save_for_backward(shares)
        return logits.amax(dim=1).float() - shares.amax(dim=1).float().log()

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> torch.Tensor:
        (shares,) = ctx.saved_tensors
        return shares * gradients[0][:, None].to(shares.dtype)


def contrast(right: torch.Tensor, wrong: torch.Tensor, threshold: float) -> torch.Tensor:
    """The mate should outscore its rivals; and, so that scores compare across queries, a fixed threshold."""
    rivals = _LogSumExp.apply(wrong)
    absolute = functional.softplus(threshold - right) + functional.softplus(rivals - threshold)
    return (functional.softplus(rivals - right) + 0.3 * absolute).mean()
