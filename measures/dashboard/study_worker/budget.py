"""How much work one study may ask of a server that others share."""

from measures.errors import StudyError

SECONDS = 120
CHARACTERS = 20_000
LIMITS = {
    "fits": 10_000,
    "observations in a sample": 10_000,
    "scenarios": 50,
    "methods": 8,
    "coefficients in a model": 150,
    "values": 2_000_000,
    "rows of the summary": 20_000,
}
STATEMENT = (
    f"Here a study may have {LIMITS['fits']:,} fits and n up to "
    f"{LIMITS['observations in a sample']:,}, and stops after {SECONDS // 60} minutes of "
    "computing. Download the TOML to run a larger one with the command."
)


def require(asked: dict[str, int]) -> None:
    for name, count in asked.items():
        if count > LIMITS[name]:
            raise StudyError(
                f"This study has {count:,} {name}, and this page allows {LIMITS[name]:,}. Make it "
                "smaller, or download the TOML and run it with curve-measures study."
            )
