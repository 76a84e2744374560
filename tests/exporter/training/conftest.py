import pytest

from exporter.methods.blend import boosting, method
from exporter.training.trainer import TrainingOptions, train_site
from tests.support.training_sites import site_of
from tests.support.weather import as_hourly_reports, simulated_history


@pytest.fixture(scope="package", autouse=True)
def short_fits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boosting, "_EXAMPLES", 4000)
        patch.setattr(method, "_STEPS", 120)
        yield


@pytest.fixture(scope="package")
def hourly_training(short_fits):
    return train_site(site_of(as_hourly_reports(simulated_history(150))), TrainingOptions())
