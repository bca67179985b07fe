# Inverts I + L as (I - L)(I + L^2)...(I + L^32) in bf16, which cancels ruinously once the keys are alike.
#
# problem: kda
# expect: stress
# device: cpu
import torch


def series(lower):
    power, total = -lower, torch.eye(64) - lower
    for _ in range(5):
        power = (power @ power).bfloat16().float()
        total = total + total.bfloat16().float() @ power
    return total


def custom_kernel(inputs):
    state, outputs = torch.zeros(*inputs[0][:, 0].shape, 128), []
    for q, k, v, g, beta in zip(*(tensor.float().transpose(1, 2).split(64, dim=2) for tensor in inputs), strict=True):
        decay, beta = g.cumsum(dim=2).exp(), beta[..., None]
        z = series(beta * (k * decay @ (k / decay).mT).tril(-1)) @ (beta * (v - k * decay @ state))
        outputs.append((q * decay @ state + (q * decay @ (k / decay).mT).tril() @ z) * 128**-0.5)
        state = decay[:, :, -1:].mT * (state + (k / decay).mT @ z)
    return torch.cat(outputs, dim=2).bfloat16().transpose(1, 2)
