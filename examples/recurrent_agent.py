"""A batched agent with memory, which adapts to its partner over a match.

python recurrent_agent.py --matches 200

`policy-v1` plays its cards. A GRU reads each finished deal, and the agent joins (doubles) only if
the GRU's state and its hand promise a win. So it learns to join less beside a weak partner.
"""

from collections import defaultdict
from functools import partial

import numpy as np
import torch
import tyro
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from manille_agents import Mixture, make_agent
from manille_env import Encoding, Views
from manille_eval import evaluate

PASS, JOIN = 37, 38
SLICES = Encoding.of("full").slices
SUMMARY = np.r_[*(SLICES[name] for name in ("dealer", "null", "joined_by", "passed", "points"))]
OWN_JOIN = SUMMARY.tolist().index(SLICES["joined_by"].start)
PARTNERS = ("policy-v1", "random")
RULES = "manille,target=300"  # long matches, in which there is time to adapt


class Memory(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(len(SUMMARY), 16, batch_first=True)
        self.head = nn.Sequential(nn.Linear(17, 32), nn.Tanh(), nn.Linear(32, 1))

    def forward(self, states: Tensor, appetites: Tensor) -> Tensor:
        """The expected lead in points, from the state and the policy's appetite for joining."""
        return self.head(torch.cat([states, appetites[..., None] / 10], -1))[..., 0]


class RecurrentAgent:
    """`views.ids` names each seat's match, so the agent keeps one state under each id."""

    name = "recurrent"

    def __init__(self, memory: Memory, remembers: bool = True, log: dict | None = None) -> None:
        self.policy, self.memory, self.remembers = make_agent("policy-v1"), memory, remembers
        self.states: dict[int, Tensor] = defaultdict(partial(torch.zeros, 16))
        self.appetites: dict[int, float] = {}
        self.log = log  # by id: each deal's summary, and the appetite if it was asked to join

    @torch.no_grad()
    def act_batch(self, views: Views) -> np.ndarray:
        logits = self.policy.logits(views)
        actions, asked = logits.argmax(1), np.isfinite(logits[:, JOIN])
        if ids := views.ids[asked].tolist():
            appetites = logits[asked, JOIN] - logits[asked, PASS]
            self.appetites.update(zip(ids, appetites.tolist(), strict=True))
            leads = self.memory(torch.stack([self.states[i] for i in ids]), Tensor(appetites))
            actions[asked] = np.where(leads > 0, JOIN, PASS)
        return actions

    @torch.no_grad()
    def end_deals(self, views: Views) -> None:
        ids, summaries = views.ids.tolist(), Tensor(views.observe("full")[0][:, SUMMARY])
        summaries[:, -2:] /= 30  # the two teams' points
        before = torch.stack([self.states.pop(i, torch.zeros(16)) for i in ids])
        after = self.memory.gru(summaries[:, None], before[None])[1][0]
        for i, summary, state, done in zip(ids, summaries, after, views.done, strict=True):
            appetite = self.appetites.pop(i, np.nan)
            if self.log is not None:
                self.log[i].append(torch.cat([summary, Tensor([appetite])]))
            if self.remembers and not done:
                self.states[i] = state


def train(matches: int, steps: int) -> Memory:
    """Play beside unknown partners, and fit the lead of each deal in which it could join."""
    torch.manual_seed(0)
    memory, log = Memory(), defaultdict(list)
    team = partial(RecurrentAgent, memory, log=log), Mixture(dict.fromkeys(PARTNERS, 1))
    evaluate(team, "policy-v1", rules=RULES, matches=matches, seed=1)
    deals = pad_sequence([*map(torch.stack, log.values())], batch_first=True, padding_value=np.nan)
    summaries, appetites = deals[..., :-1].nan_to_num(), deals[..., -1]
    asked, leads = appetites.isfinite(), summaries[..., -2] - summaries[..., -1]
    optimizer = torch.optim.Adam(memory.parameters(), 0.02)
    for _ in range(steps):
        states = nn.functional.pad(memory.gru(summaries)[0], (0, 0, 1, -1))  # before each deal
        loss = (memory(states[asked], appetites[asked]) - leads[asked]).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return memory


def main(matches: int = 200, steps: int = 100) -> None:
    memory = train(matches, steps)
    for partner in PARTNERS:
        for label, remembers in (("with memory", True), ("without", False)):
            team = partial(RecurrentAgent, memory, remembers, log := defaultdict(list)), partner
            result = evaluate(team, "policy-v1", rules=RULES, matches=matches // 4)
            deals = torch.stack([deal for match in log.values() for deal in match])
            joins = deals[deals[:, -1].isfinite(), OWN_JOIN].mean()
            print(f"{label}, it joins {joins:.0%} of the time: {result}")


if __name__ == "__main__":
    tyro.cli(main)
