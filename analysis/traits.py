"""Which columns ask about the person, going by their names."""

import re

# By what columns may be called. A name such as `age_first_played` or `age_months` must not pass for an age in years.
TRAITS = {
    "Age": r"(your_?|participant_?)?age(_?(in_?)?(years?|yrs?)|_?(group|range|band))?",
    "Gender": r"(your_?|participant_?)?gender(_?identity)?",
    "Sex": r"(your_?|participant_?)?sex",
    "Gaming": "gaming",
    "AI experience": "ai_experience",
}


def trait_of(column: str) -> str:
    """The trait that a column goes by the name of, if any. An earlier wave's column ends in @ and that wave's slug."""
    name = re.sub("[ .-]", "_", column.partition("@")[0].lower())
    return next((trait for trait, pattern in TRAITS.items() if re.fullmatch(pattern, name)), "")
