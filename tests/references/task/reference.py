import torch
from task import input_t, output_t
from utils import DeterministicContext, make_match_reference


def ref_kernel(data: input_t) -> output_t:
    with DeterministicContext():
        a, shift, output = data
        output[...] = torch.softmax(a.float() + shift, dim=1)  # in which the shift has no effect
        return output


def generate_input(size: int, seed: int) -> input_t:
    generator = torch.Generator(device="cuda").manual_seed(seed)
    a = torch.randn(size, size, device="cuda", dtype=torch.float16, generator=generator)
    return a, torch.rand(size, 1).cuda(), torch.empty_like(a)


check_implementation = make_match_reference(ref_kernel)
