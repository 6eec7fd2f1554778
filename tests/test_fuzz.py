import pytest
from hypothesis import HealthCheck, Phase, given, settings

from tests.support.fuzz.targets import TARGETS


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_a_few_damaged_inputs_each_give_a_result_or_a_refusal(name):
    target = TARGETS[name]()

    @settings(max_examples=3, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(target.inputs)
    def try_some(damaged):
        target.outcome(damaged)

    try_some()
