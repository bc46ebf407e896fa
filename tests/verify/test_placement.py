from tests.support.in_nova import THREADS, run_cases


def test_in_nova():
    run_cases("verified", THREADS)
