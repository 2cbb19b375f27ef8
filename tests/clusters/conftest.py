import pytest
from datasets import read


@pytest.fixture(scope="session")
def schools():
    """High School and Beyond."""
    joined = read("MathAchieve").merge(read("MathAchSchool")[["School", "Sector", "PRACAD"]], on="School")
    mean = joined.groupby("School")["SES"].transform("mean")
    return joined.assign(mean_ses=mean, cses=joined["SES"] - mean)


@pytest.fixture(scope="session")
def academic_schools(schools):
    return schools[schools["PRACAD"] == 1]
