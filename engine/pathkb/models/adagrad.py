"""AdaGrad on a few rows of a table at a time, which Torch's sparse gradients make slow."""

import torch
from torch import Tensor


class Table:
    def __init__(self, values: Tensor) -> None:
        self.values, self._squares = values, torch.full_like(values, 1e-20)

    def rows(self, index: Tensor) -> Tensor:
        """A copy of these distinct rows, to take the gradient of."""
        return self.values.index_select(0, index).requires_grad_()

    def update(self, index: Tensor, rows: Tensor, rate: float) -> None:
        index = index.long()
        if (gradient := rows.grad) is not None:
            squares = self._squares.index_select(0, index).addcmul_(gradient, gradient)
            self._squares.index_copy_(0, index, squares)
            moved = rows.detach().addcmul(gradient, squares.rsqrt_(), value=-rate)
            self.values.index_copy_(0, index, moved)
