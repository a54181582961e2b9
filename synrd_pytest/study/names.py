"""What a column's name says about its part in a survey."""

import re

from synrd_pytest.files.cells import fold_name

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBER = r"(id|no|nr|num|number|key|code)"
# Unlike "person" or "child", these words are seldom those for a number within a household.
_PEOPLE = r"respondent|resp|subject|subj|patient|pat|participant|user|student|worker"
_OTHER_PEOPLE = r"customer|client|employee|beneficiary|pupil|voter|donor|applicant"
_THINGS = (
    r"country|state|county|region|district|city|town|village|area|tract|site|cent(er|re)|school"
    r"|class|hospital|clinic|ward|store|shop|firm|company|employer|department|dept|team|group"
    r"|cluster|psu|strat(um|a)|interviewer|product|item|category|type|occupation|industry|job"
    r"|party|question|survey|wave|batch|drug|diagnosis|treatment"
)
# "phone minutes" is an amount, and "home phone" and "phone 2" are not.
_CONTACT = rf"\b(phone|e ?mail)( ({_NUMBER}|addr(ess)?|home|work|mobile|cell))?( \d)?$"
_PATTERNS = {
    "identifier": (
        rf"\b(ids?|uuid|ssn|identifier|index|serial|seqn|name|unnamed|respondent)\b|{_CONTACT}"
        r"|^(case|p|hh|pers|person|resp|user|subj|subject|u|fam|pat|patient)(id|no|num)\b"
    ),
    "person": (
        r"^(id|nr|seqn|pid|pidp|uid|idcode|idno|hhidpn|usubjid|cpsidp|mergeid|dupersid|pubid)$"
        rf"|^(id )?(person|pers|individual|child|case|{_PEOPLE})( ?{_NUMBER})?$"
    ),
    # An id that may stand for people, and one that does so however few values it has.
    "other id": (
        rf"^(?!.*\b({_THINGS}) id\b|id ({_THINGS})\b).*\b(id|uuid|identifier)\b"
        rf"|\b(ssn|mrn)\b|{_CONTACT}"
        rf"|\b(person|member|account|record|nhs|serial|cust|emp|bene) ?{_NUMBER}\b"
        rf"|\b({_PEOPLE}|{_OTHER_PEOPLE}) ?{_NUMBER}\b"
        rf"|^({_OTHER_PEOPLE})$|^((full|person|{_PEOPLE}|{_OTHER_PEOPLE}) )?name$"
    ),
    "certain id": rf"^({_PEOPLE}|{_OTHER_PEOPLE}) ?id$|^(ssn|mrn|usubjid)$",
    "household": (
        r"^((cb)?serial(no)?|hidp?|cpsid|duid|ssuid|hrhhid)$"
        rf"|^(id )?(household|hh|hhld|family|fam|home|dwelling)( ?({_NUMBER}|index))?$"
    ),
    "member number": (
        r"^(pernum|sporder|pno|(a )?line|(a )?line ?(no|nr|num|number))$"
        r"|^(person|pers|per|member)( ?(no|nr|num|number))?$"
    ),
    "relation": r"^(hh ?)?(rel|relp|relshipp|relat(e|ion\w*)|rel ?(hh|head|ref)\w*|kinship)\b",
    # A mark of how the row was sampled or edited.
    "flag": r"^(asec|q|alloc\w*|imp\w*|edit\w*) ?flag$",
    "marriage": r"^(mar|msp|marst\w*|marital|married)\b",
    "age": r"^(age|agep|a age)\b",
    "thing": rf"\b({_THINGS})\b",
    "period": (
        r"\b(s?year|yr|wave|round|period|visit|time|quarter|month|week|day|date|occasion|session)\b"
        r"|^t$"
    ),
    "date": (
        r"^(?!.*(\bto date|(candi|man|vali|consoli|liqui|accommo)date))"
        r"(.*(date|datum)s?\d*\b|.*\b(date|fecha|dob\b|dt\b|timestamp|birthday|born\b)|day$"
        r"|.*ed (at|on)$|(admitted|discharged)$)"
    ),
    "weight": (
        r"^(?!.*(birth|body|baby|gain|loss|\b(kg|lbs?|pounds|grams?|g)\b|^l?bw))"
        r".*(weight|wgh?t|wt\d*\b|\bwt|^pw$)"
    ),
    "stratum": r"strat(a|um|id|\b)|^sdmvstra$|^(ge|v)?ststr$|^varstr$",
    "cluster": r"psu\b|\bpsu|\bclust(er)?( ?id)?\b",
    "postal code": r"\b(zip ?(code|\d)?|post(al)? ?code|postal|plz|zcta\d?)\b",
    "code": r"\b(code|fips|naics|sic|isco\d*|icd\d*)\b|fips?$",
    "amount": (
        r"revenue|income|sales|amount|price|cost|value|salary|wage|earn|asset|wealth|budget"
        r"|profit|turnover|spend|debt|population|gdp|total"
    ),
}
_NAMES = {role: re.compile(pattern) for role, pattern in _PATTERNS.items()}


def named_as(name: str, *roles: str) -> bool:
    """Whether a name suggests one of the roles, such as "weight" or "postal code"."""
    words = fold_name(_CAMEL_CASE.sub(" ", name))
    return any(_NAMES[role].search(words) for role in roles)
