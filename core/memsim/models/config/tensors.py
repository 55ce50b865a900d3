"""Shorthand for the tensors that layers are made of, named as llama.cpp's converter names them."""

from memsim.models.model import Role, Tensor


def linear(name: str, *shape: int, role: Role = Role.ATTENTION, biased: bool = False) -> list[Tensor]:
    weight = Tensor(f"{name}.weight", shape, role)
    bias = Tensor(f"{name}.bias", shape[1:], role if role is Role.EXPERTS else Role.SMALL)
    return [weight, bias] if biased else [weight]


def norm(name: str, *shape: int, biased: bool = False) -> list[Tensor]:
    return small(f"{name}.weight", *shape) + (small(f"{name}.bias", *shape) if biased else [])


def small(name: str, *shape: int) -> list[Tensor]:
    return [Tensor(name, shape, Role.SMALL)]
