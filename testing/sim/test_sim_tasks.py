"""The demo's kernel, and the simulator's truth about tasks and exceptions."""
import pytest

from harness.tasks import follow_tasks, true_shares, with_kernel


@pytest.mark.parametrize("board", ["stm32f4", "rp2040"])
def test_tasks_and_exceptions_get_the_time_that_they_ask_for(start_sim, board):
    sim = start_sim(with_kernel(board=board), board=board)
    follow_tasks(sim)
    sim.run(0.02)
    sim.clear()
    sim.run(0.1)
    shares = true_shares(sim, lambda task, exception: exception or task)
    assert {name: shares[name] for name in ("urgent", "left", "right", 16)} == pytest.approx(
        {"urgent": 10, "left": 30, "right": 20, 16: 0.8}, abs=0.6)
    truth = sim.truth()
    assert shares["idle"] == pytest.approx(100 * truth["sleep_cycles"] / truth["cycles"], abs=0.2)
    assert sum(context["cycles"] for context in truth["contexts"]) == truth["cycles"]
